"""One verification run: fit the method, choose the threshold, and only then look at the evaluation pairs."""

from dataclasses import asdict

from suite.core.job import Findings, Job
from suite.core.plotting import learning_curves
from suite.core.record import NOT_ENOUGH_DATA
from suite.verification.data.base import PairData
from suite.verification.figures import distance_figure, roc_figure
from suite.verification.fitting import distances_of, fit_method, threshold_of
from suite.verification.metrics import Figures, Scored, forgery_metrics, verification_metrics
from suite.verification.verifier import Verifier


def train_and_evaluate(job: Job) -> Findings:
    data = job.data
    assert isinstance(data, PairData)
    split = data.split
    fitted = fit_method(job, split)
    embedder, threshold = fitted.embedder, threshold_of(fitted, split, job.device)

    scored = Scored(distances_of(embedder, split.evaluation, job.device), split.evaluation.same)
    figures = verification_metrics(scored, threshold, split.evaluation.identities if data.unseen_identities else None)
    if split.forgeries is not None:
        figures |= forgery_metrics(scored, distances_of(embedder, split.forgeries, job.device), threshold)
    for name, part in fitted.parts.items():
        alone = Scored(distances_of(part.embedder, split.evaluation, job.device), split.evaluation.same)
        right = (alone.distances <= threshold_of(part, split, job.device)) == alone.same
        figures[f"{name}_accuracy"] = right.double().mean().item()

    side = "test" if data.protocol.fold is None else "val"
    facts = data.facts() | fitted.facts | {"threshold": threshold, "uses_pairing": fitted.uses_pairing}
    title = f"{job.config['method']['name']}, {facts['labeled_pairs']} labelled pairs\n{data.title}, {side} pairs"
    plots = {
        "roc": roc_figure(scored, threshold, title),
        "distances": distance_figure(scored, threshold, title),
    }
    if history := job.progress.history:
        losses = list(dict.fromkeys(name for point in history for name in point if name.endswith("loss")))
        plots["learning_curves"] = learning_curves(history, {"Loss": losses, "Embedding spread": ["train/spread"]})
    return Findings(
        model=Verifier(embedder, asdict(data.preprocessing), threshold),
        headline=f"{side} accuracy {_percent(figures['accuracy'])}",
        summary=_summary(job.config["method"]["name"], facts, figures, side),
        metrics={f"{side}/{name}": value for name, value in figures.items() if value is not None},
        unavailable={f"{side}/{name}": NOT_ENOUGH_DATA for name, value in figures.items() if value is None},
        facts=facts,
        figures=plots,
    )


def _percent(value: float | None) -> str:
    return NOT_ENOUGH_DATA if value is None else f"{value:.1%}"


def _summary(method: str, facts: dict, figures: Figures, side: str) -> list[tuple[str, str]]:
    shown = {name: _percent(value) for name, value in figures.items()}
    variant = f", {facts['variant']}" if "variant" in facts else ""
    interval = f"{shown['accuracy_low']} to {shown['accuracy_high']}" if figures["accuracy_low"] else NOT_ENOUGH_DATA
    origin = f"{facts['held_out_pairs']} held-out labelled" if facts["held_out_pairs"] else "the unlabelled"
    lines = [
        ("Run", f"{method} on {facts['data']}{variant}"),
        (
            "Pairs",
            "{labeled_pairs} labelled, {unlabeled_pairs} unlabelled, {evaluation_pairs} ".format(**facts) + side,
        ),
        (f"{side.capitalize()} accuracy", f"{shown['accuracy']} (95% interval: {interval})"),
        ("AUC, EER", f"{shown['auc']}, {shown['eer']}"),
        ("True accepts", f"{shown['tar_at_far_1']} at 1% false accepts, {shown['tar_at_far_10']} at 10%"),
        ("Threshold", f"{facts['threshold']:.3f}, from {origin} pairs"),
    ]
    if "forgery_far" in figures:
        lines.append(("Skilled forgeries", f"{shown['forgery_far']} accepted, EER {shown['forgery_eer']}"))
    return lines
