"""From trained networks to a run's findings: the checks that need no truth, and the figures of merit that do."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from suite.core.errors import SuiteError
from suite.core.runs.job import Findings
from suite.core.runs.record import NOT_ENOUGH_DATA
from suite.weak.data.base import CHUNK, EventData
from suite.weak.data.events import BinnedEvents, LabeledEvents
from suite.weak.evaluation.curves import background_spectra, roc_band, rounded
from suite.weak.evaluation.figures import fractions_figure, learning_figure, performance_figure
from suite.weak.evaluation.monitor import ACCURACY_CURVE, HeldOutMonitor
from suite.weak.evaluation.summary import headline, summary
from suite.weak.guard.checks import implied_auc, predicted_fractions, sideband_sculpting
from suite.weak.guard.sidebands import poor_bins, sample_of
from suite.weak.guard.verdict import Estimate, Verdict
from suite.weak.methods.base import ReplicaMethod
from suite.weak.metrics import FEWEST_A_CLASS, FiguresOfMerit, quartiles
from suite.weak.scorer import Scorer

# Of the training events, no more than this are scored to compare them with the held-out ones.
COMPARED_EVENTS = 500_000


@dataclass(frozen=True)
class Trained:
    method: ReplicaMethod
    history: list[dict[str, float]]
    monitor: HeldOutMonitor


@torch.no_grad()
def evaluate(config: dict[str, Any], data: EventData, trained: Trained, verdict: Verdict) -> Findings:
    split, method, preparation = data.split, trained.method, trained.method.scorer.preparation
    training_z, held_out_z = split.z_values()
    seen = split.training.subset(rows := sample_of(len(training_z), COMPARED_EVENTS))
    logits, seen_logits = (
        _logits(trained.method.scorer, split.held_out, held_out_z),
        _logits(trained.method.scorer, seen, training_z[rows]),
    )

    implied, error = implied_auc(logits, split.held_out)
    seen_implied, seen_error = implied_auc(seen_logits, seen)
    estimate, seen_estimate = Estimate(_median(implied), error), Estimate(_median(seen_implied), seen_error)
    # The held-out sidebands alone are often too thin to show anything, and sculpted training events matter too.
    few = sample_of(len(held_out_z), COMPARED_EVENTS)
    sculpting = sideband_sculpting(
        torch.cat([seen_logits, logits[:, few]], dim=1),
        seen.joined(split.held_out.subset(few)),
        torch.cat([training_z[rows], held_out_z[few]]),
        poor_bins(split.training),
    )
    doubt = None if method.uses_labels else verdict.doubt_after_training(sculpting, estimate, seen_estimate)
    if method.guard:
        verdict.refuse(doubt)
    collapsed = int((logits.amax(dim=1) == logits.amin(dim=1)).sum())
    collapse = f"{collapsed} of {len(logits)} replicas give every event the same score"
    if method.guard and 2 * collapsed > len(logits):
        raise SuiteError(
            f"Training found nothing in the features that follows the fractions: {collapse}. Check the fractions and "
            "the features. If they are right, the penalty on the inputs has outweighed a faint signal: try "
            "method.sparsity=0."
        )
    scores = logits.sigmoid()
    by_bin = predicted_fractions(scores.mean(dim=0), split.held_out, seen_logits.sigmoid().mean(dim=0), seen)
    figures = {"implied_auc": implied, "sideband_sculpting": sculpting.bits if sculpting else torch.tensor([math.nan])}
    facts = data.facts() | verdict.facts(preparation, sculpting, doubt)
    facts |= {
        "uses_labels": method.uses_labels,
        "replica_spread": round(scores.std(dim=0, correction=0).mean().item(), 6),
    }
    curves: dict[str, Any] = {"fractions": {name: rounded(values, 6) for name, values in by_bin.items()}}

    title = f"{config['method']['name']} on {facts['data']}, replicas={len(logits)}"
    drawn = {
        "learning_curves": learning_figure(trained.history),
        "fractions": fractions_figure(curves, facts, title),
    }
    if isinstance(split.held_out, LabeledEvents):
        merit, merit_curves = _with_truth(logits, split.held_out, trained)
        figures, curves = merit | figures, curves | merit_curves
        drawn["performance"] = performance_figure(curves, facts, title)

    defined = {name: values for name, values in figures.items() if values.isfinite().all()}
    side = "val" if data.tuning else "test"
    checks = verdict.lines(preparation, sculpting, estimate if "implied_auc" in defined else None, doubt)
    checks += [("Warning", collapse)] if collapsed else []
    return Findings(
        model=trained.method.scorer,
        headline=headline(defined, side),
        summary=summary(title, facts, curves["fractions"], checks, defined, side),
        metrics={f"{side}/{name}": _median(values) for name, values in defined.items()},
        unavailable={f"{side}/{name}": NOT_ENOUGH_DATA for name in figures if name not in defined},
        replicas={f"{side}/{name}": rounded(values, 6) for name, values in defined.items()},
        # Nothing is drawn from a tuning run, and there are many of them.
        curves={} if data.tuning else curves | {"data": data.portrait()},
        facts=facts | {"verdict": [f"{label}: {text}" for label, text in checks]},
        figures=drawn,
    )


def _logits(scorer: Scorer, events: BinnedEvents, z: Tensor) -> Tensor:
    pieces = zip(events.features.split(CHUNK), z[:, None].split(CHUNK), strict=True)
    logits = torch.cat([scorer.logits(torch.cat(piece, dim=1)[:, : len(scorer.columns)]).cpu() for piece in pieces], 1)
    if not logits.isfinite().all():
        raise SuiteError("Training diverged: some scores are NaN or infinite. Try a lower method.learning_rate.")
    return logits


def _with_truth(logits: Tensor, events: LabeledEvents, trained: Trained) -> tuple[dict[str, Tensor], dict[str, Any]]:
    merit = FiguresOfMerit(len(events.fractions))
    merit.update(logits, events.labels, events.weights, events.bins)
    enough = all(
        side.sum() >= FEWEST_A_CLASS and events.weights[side].sum() > 0 for side in (events.labels, ~events.labels)
    )
    # torchmetrics drops the axis of a single replica.
    figures = {name: values.reshape(-1) * (1 if enough else math.nan) for name, values in merit.compute().items()}
    curves = {
        "accuracy": rounded(torch.stack(trained.monitor.curves[ACCURACY_CURVE], dim=1)),
        "untrained_accuracy": rounded(trained.monitor.untrained[ACCURACY_CURVE]),
        "roc": roc_band(merit.replicas()),
        "spectra": background_spectra(merit.replicas()),
    }
    return figures, curves


def _median(values: Tensor) -> float:
    return quartiles(values)[1].item()
