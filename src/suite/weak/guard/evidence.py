"""All that the held-out events say of a trained score."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from suite.weak.data.events import BinnedEvents, LabeledEvents
from suite.weak.guard.checks import SidebandSculpting, implied_auc, ranks_are_straight, weighted_ranks
from suite.weak.guard.drift import borne_out, drifts
from suite.weak.guard.sidebands import sample_of
from suite.weak.guard.tail import CLEAR_SIGMAS, Tail, design_effect, tail_test, units_of
from suite.weak.metrics import FEWEST_A_CLASS, Roc, quartiles


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    def clearly_above(self, other: float, other_error: float = 0) -> bool:
        return self.value - other > CLEAR_SIGMAS * math.hypot(self.error, other_error)


@dataclass(frozen=True)
class Evidence:
    implied_aucs: Tensor  # [replicas]
    implied: Estimate
    implied_in_training: Estimate
    straight: bool  # whether the bins' mean ranks lie on a line in their fractions
    tail: Tail | None
    sculpting: SidebandSculpting | None
    # With truth.
    true_auc: float | None
    score_drifts: bool

    @property
    def separates(self) -> bool:
        """Whether the score tells the richer bins from the poorer."""
        return self.implied.clearly_above(0.5) or (self.tail is not None and self.tail.clear)

    @property
    def sculpted(self) -> bool:
        return self.sculpting is not None and self.sculpting.found


def evidence_of(
    logits: Tensor, events: BinnedEvents, seen_logits: Tensor, seen: BinnedEvents, sculpting: SidebandSculpting | None
) -> Evidence:
    """Logits are [replicas, events], of the held-out `events` and of the training events that were `seen`."""
    score, true_auc, score_drifts = logits.mean(dim=0), None, False
    (aucs, implied), (_, in_training) = _implied(logits, events), _implied(seen_logits, seen)
    if isinstance(events, LabeledEvents):
        if min(events.labels.sum(), (~events.labels).sum()) >= FEWEST_A_CLASS:
            true_aucs = torch.stack([Roc.of(replica, events.labels, events.weights).auc() for replica in logits])
            true_auc = float(quartiles(true_aucs)[1])
        # However slight a drift is, it matters where it parts the bins more than their signal does.
        by_signal = ((true_auc or 1) - 0.5) * borne_out(events)
        rows, mostly_drift = sample_of(len(score)), implied.value - 0.5 > 2 * by_signal
        score_drifts = drifts(score[rows], events.subset(rows)) or (
            mostly_drift and implied.clearly_above(0.5 + by_signal)
        )
    straight, tail = ranks_are_straight(score, events), tail_test(score, events)
    return Evidence(aucs, implied, in_training, straight, tail, sculpting, true_auc, score_drifts)


def _implied(logits: Tensor, events: BinnedEvents) -> tuple[Tensor, Estimate]:
    aucs, error = implied_auc(logits, events)
    terms = events.weights * (weighted_ranks(logits.mean(dim=0), events.weights) - 0.5)
    return aucs, Estimate(float(quartiles(aucs)[1]), error * math.sqrt(design_effect(terms.numpy(), units_of(events))))
