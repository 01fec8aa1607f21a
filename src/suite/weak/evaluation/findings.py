"""From trained networks to a run's findings: the checks that need no truth, and the figures of merit that do."""

import math
from dataclasses import dataclass, replace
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
from suite.weak.evaluation.group_figures import group_fractions_figure, group_performance_figure
from suite.weak.evaluation.monitor import ACCURACY_CURVE, HeldOutMonitor
from suite.weak.evaluation.statements import Statements
from suite.weak.evaluation.summary import headline, summary
from suite.weak.guard.checks import predicted_fractions, sideband_sculpting
from suite.weak.guard.evidence import evidence_of
from suite.weak.guard.sidebands import poor_bins, quantile_cuts, sample_of
from suite.weak.guard.verdict import Verdict
from suite.weak.methods.base import ReplicaMethod
from suite.weak.metrics import FEWEST_A_CLASS, FiguresOfMerit, quartiles
from suite.weak.networks import pooled_logits
from suite.weak.scorer import Computed, Scorer

# Of the training events, no more than this are scored to compare them with the held-out ones.
COMPARED_EVENTS = 500_000
# Many groups are shown as this many sets with like fractions.
SHOWN_SETS = 12
NOT_CHECKED = "not checked"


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

    replicas, spread = len(logits), logits.sigmoid().std(dim=0, correction=0).mean().item()
    if method.pooled:
        logits, seen_logits = pooled_logits(logits), pooled_logits(seen_logits)

    # The held-out sidebands alone are often too thin to show anything, and sculpted training events matter too.
    few, sculpting = sample_of(len(held_out_z), COMPARED_EVENTS), None
    if ordered := split.training.ordered:
        sculpting = sideband_sculpting(
            torch.cat([seen_logits, logits[:, few]], dim=1),
            seen.joined(split.held_out.subset(few)),
            torch.cat([training_z[rows], held_out_z[few]]),
            poor_bins(split.training),
        )
    evidence = evidence_of(logits, split.held_out, seen_logits, seen, sculpting)
    doubt = None if method.uses_labels else verdict.doubt_after_training(evidence)
    if method.guard:
        verdict.refuse(doubt)
    collapsed = int((logits.amax(dim=1) == logits.amin(dim=1)).sum())
    collapse = f"{collapsed} of {len(logits)} replicas give every event the same score"
    if method.guard and 2 * collapsed > len(logits):
        raise SuiteError(
            "Training found nothing in the features that follows the fractions, and gives every event the same score. "
            "Check the fractions and the features."
        )
    scores = logits.sigmoid()
    by_bin = _by_bin(scores.mean(dim=0), split.held_out, seen_logits.sigmoid().mean(dim=0), seen)
    said, unknown = Statements(verdict, evidence, preparation, doubt), torch.tensor([math.nan])
    figures = {
        "tail_sigmas": torch.tensor([evidence.tail.sigmas]) if evidence.tail else unknown,
        "implied_auc": unknown if said.against_implied_auc else evidence.implied_aucs.clamp(0, 1),
    }
    # Signal-poor bins at one end can show sculpting, and never its absence.
    if ordered:
        figures["sideband_sculpting"] = (
            sculpting.bits if sculpting and (verdict.bracketed or sculpting.found) else unknown
        )
    facts = data.facts() | said.facts()
    facts |= {
        "uses_labels": method.uses_labels,
        "replica_spread": round(spread, 6),
    }
    curves: dict[str, Any] = {"fractions": {name: rounded(values, 6) for name, values in by_bin.items()}}

    title = f"{config['method']['name']} on {facts['data']}, {replicas} replica{'s' * (replicas > 1)}"
    drawn = {
        "learning_curves": learning_figure(trained.history),
        "fractions": (fractions_figure if ordered else group_fractions_figure)(curves, facts, title),
    }
    if isinstance(split.held_out, LabeledEvents):
        merit, merit_curves = _with_truth(logits, split.held_out, trained)
        figures, curves = merit | figures, curves | merit_curves
        # With one class there is no ROC curve.
        if 0 < facts["held_out_background"] < facts["held_out_events"]:
            drawn["performance"] = (performance_figure if ordered else group_performance_figure)(curves, facts, title)

    defined = {name: values for name, values in figures.items() if values.isfinite().all()}
    side = "val" if data.tuning else "test"
    unchecked = {"implied_auc", *["sideband_sculpting"] * (not verdict.bracketed)}
    checks = said.lines()
    checks += [("Warning", collapse)] if collapsed else []
    return Findings(
        model=trained.method.scorer,
        headline=headline(defined, side),
        summary=summary(title, facts, curves["fractions"], checks, defined, side),
        metrics={f"{side}/{name}": _median(values) for name, values in defined.items()},
        unavailable={
            f"{side}/{name}": NOT_CHECKED if name in unchecked else NOT_ENOUGH_DATA
            for name in figures
            if name not in defined
        },
        replicas={f"{side}/{name}": rounded(values, 6) for name, values in defined.items()},
        # Nothing is drawn from a tuning run, and there are many of them.
        curves={} if data.tuning else curves | {"data": data.portrait()},
        facts=facts | {"verdict": [f"{label}: {text}" for label, text in checks]},
        figures=drawn,
    )


def _by_bin(scores: Tensor, events: BinnedEvents, seen_scores: Tensor, seen: BinnedEvents) -> dict[str, Tensor]:
    if events.whole_groups:
        fractions = events.fractions[events.bins]
        _, sets = torch.bucketize(fractions, quantile_cuts(fractions, SHOWN_SETS), right=True).unique(
            return_inverse=True
        )
        means = sets.bincount(events.weights * fractions) / sets.bincount(events.weights)
        events = replace(events, bins=sets, fractions=means)
    given = {} if events.ordered else {"given": events.fractions}
    return predicted_fractions(scores, events, seen_scores, seen) | given


def _logits(scorer: Scorer, events: BinnedEvents, z: Tensor) -> Tensor:
    pieces = zip(events.features.split(CHUNK), z.split(CHUNK), strict=True)
    logits = torch.cat([scorer.logits(Computed.of(*piece)).cpu() for piece in pieces], 1)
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
    }
    if events.ordered:
        return figures, curves | {"spectra": background_spectra(merit.replicas())}
    return {name: values for name, values in figures.items() if not name.startswith("sculpting")}, curves


def _median(values: Tensor) -> float:
    return quartiles(values)[1].item()
