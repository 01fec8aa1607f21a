"""One verification run: fit the method, choose the threshold, and only then look at the evaluation pairs."""

from dataclasses import asdict, replace

import torch
from matplotlib.figure import Figure
from tqdm import tqdm

from suite.core.data import derived_seed
from suite.core.plotting import learning_curves
from suite.core.runs.job import Findings, Job
from suite.core.runs.record import NOT_ENOUGH_DATA
from suite.verification.calibration import Calibration
from suite.verification.data.base import PairData
from suite.verification.data.pairs import as_pixels
from suite.verification.evaluation.distances import distances_of
from suite.verification.evaluation.figures import distance_figure, roc_figure
from suite.verification.evaluation.inspection import pair_tables, picture_sheets
from suite.verification.evaluation.judging import Decisions, Judged, conclude, judge
from suite.verification.evaluation.summary import percent, summary, threshold_origin
from suite.verification.fitting import fit_method, is_cross_fitted
from suite.verification.outside.learning import IMAGES_A_PASS, MOST_IMAGES, learn_subject
from suite.verification.verifier import Against, Verifier


def train_and_evaluate(job: Job) -> Findings:
    data = job.data
    assert isinstance(data, PairData)
    for line in data.inventory():
        tqdm.write(line)
    folds = cross_validate(job, data)
    split = data.split
    torch.manual_seed(job.config["seed"])
    fitted = fit_method(job, split)
    final = judge(fitted, split, job.device)
    verdicts = conclude(final, folds, distances_of(fitted.embedder, split.held_out_forgeries, job.device))
    figures, calibration = verdicts.figures(data.unseen_identities), verdicts.calibration

    method, side = job.config["method"]["name"], "test" if data.protocol.fold is None else "val"
    has_files = verdicts.judged[0].pairs.names is not None
    facts = data.facts() | fitted.facts | (verdicts.counts() if has_files else {})
    facts |= {
        "evaluation_pairs": len(verdicts.scored.same),
        "threshold": calibration.threshold,
        "positive_share": calibration.positive_share,
        "uses_pairing": fitted.uses_pairing,
    }
    kind = "cross-validated" if facts.get("cross_validated") else side
    title = f"{method}, {facts['labeled_pairs']} labelled pairs\n{data.title}, {kind} pairs"
    calibrations: dict[Against, Calibration | None] = {"ordinary": calibration, "hard": verdicts.hard_calibration}
    saved: dict[Against, dict] = {against: asdict(one) for against, one in calibrations.items() if one is not None}
    subject = learn_subject(split.training.images, data.preprocessing.ink)
    model = Verifier(fitted.embedder, asdict(data.preprocessing), calibration.threshold, saved, subject)
    if len(final.distances):
        pieces = split.evaluation.images[:MOST_IMAGES].split(IMAGES_A_PASS)
        facts["flagged_share"] = torch.cat([model.is_outside(as_pixels(one)) for one in pieces]).double().mean().item()
    return Findings(
        model=model,
        headline=f"{kind} accuracy {percent(figures['accuracy'])}",
        summary=summary(method, facts, figures, side, threshold_origin(final.evidence, is_cross_fitted(job))),
        metrics={f"{side}/{name}": value for name, value in figures.items() if value is not None},
        unavailable={f"{side}/{name}": NOT_ENOUGH_DATA for name, value in figures.items() if value is None},
        facts=facts,
        figures=_plots(verdicts, job.progress.history, title),
        private_figures=picture_sheets(verdicts, split.training.images) if has_files else {},
        files=pair_tables(verdicts, side) if has_files else {},
    )


def _plots(verdicts: Decisions, history: list[dict[str, float]], title: str) -> dict[str, Figure]:
    scored, threshold = verdicts.scored, verdicts.calibration.threshold
    plots = {
        "roc": roc_figure(scored, threshold, title),
        "distances": distance_figure(scored, verdicts.hard_distances, threshold, title),
    }
    if history:
        names = list(dict.fromkeys(name for point in history for name in point))
        panels = {"Loss": [name for name in names if name.endswith("loss")]}
        panels |= {"Embedding spread": ["train/spread"]} if "train/spread" in names else {}
        plots["learning_curves"] = learning_curves(history, panels)
    return plots


def cross_validate(job: Job, data: PairData) -> list[Judged]:
    return [_judge_fold(job, fold, number) for number, fold in enumerate(data.folds(is_cross_fitted(job)))]


def _judge_fold(job: Job, fold: PairData, number: int) -> Judged:
    # So that a continued run starts each fold from the same weights.
    torch.manual_seed(derived_seed(job.config["seed"], number, 0))
    fitted = fit_method(replace(job.stage(f"fold-{number + 1}"), data=fold), fold.split)
    return judge(fitted, fold.split, job.device)
