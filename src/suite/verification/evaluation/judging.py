"""Judging fitted models on pairs that they never met: a test side, or the folds of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from suite.verification.calibration import Calibration
from suite.verification.data.pairs import LabeledPairs, Split
from suite.verification.evaluation.distances import distances_of, evidence_of
from suite.verification.evaluation.evidence import Evidence
from suite.verification.evaluation.metrics import Figures, forgery_metrics, probability_metrics, verification_metrics
from suite.verification.methods.cross_validated import Fitted
from suite.verification.scored_pairs import ScoredPairs

FEWEST_HARD = 10


@dataclass(frozen=True)
class Judged:
    """One fitted model's distances on its split's evaluation side."""

    pairs: LabeledPairs
    distances: Tensor
    hard_distances: Tensor
    evidence: Evidence  # from its own training side
    parts_right: dict[str, Tensor]  # which pairs each part of the model gets right by itself


@dataclass(frozen=True)
class Decisions:
    """All evaluated pairs. A fold's distances are scaled so that its own threshold falls on the saved model's."""

    judged: Sequence[Judged]
    scored: ScoredPairs
    log_odds: Tensor
    hard_distances: Tensor
    calibration: Calibration
    hard_calibration: Calibration | None
    # At a threshold set against hard negatives: which of those, and which positives, are accepted.
    hard_accepted: tuple[Tensor, Tensor] | None

    def figures(self, unseen_identities: bool) -> Figures:
        threshold = self.calibration.threshold
        identities = torch.cat([one.pairs.identities for one in self.judged]) if unseen_identities else None
        figures = verification_metrics(self.scored, threshold, identities)
        figures |= probability_metrics(self.log_odds, self.scored.same)
        if len(self.hard_distances):
            figures |= forgery_metrics(self.scored, self.hard_distances, threshold)
        if self.hard_accepted is not None:
            hard, positives = self.hard_accepted
            figures |= {"hard_threshold_far": _share(hard), "hard_threshold_frr": _share(~positives)}
        for name in set.intersection(*(set(one.parts_right) for one in self.judged)):
            right = torch.cat([one.parts_right[name] for one in self.judged])
            figures[f"{name}_accuracy"] = _share(right)
        return dict(sorted(figures.items()))

    def counts(self) -> dict[str, int]:
        """Accuracy alone hides the rarer kind of pair."""
        same, accepted = self.scored.same, self.scored.distances <= self.calibration.threshold
        return {
            "evaluation_positives": int(same.sum()),
            "false_accepts": int((accepted & ~same).sum()),
            "false_rejects": int((~accepted & same).sum()),
            "hard_pairs_scored": len(self.hard_distances),
        }


def judge(fitted: Fitted, split: Split, device: torch.device) -> Judged:
    side = split.evaluation
    parts_right = {}
    for name, part in fitted.parts.items() if len(side.pairs) else ():
        # The whole can do without a part that tells no pairs apart.
        if not (evidence := evidence_of(part, split, device)).collapsed():
            parts_right[name] = (distances_of(part.embedder, side, device) <= evidence.threshold()) == side.same
    distances, hard = (distances_of(fitted.embedder, pairs, device) for pairs in (side, split.forgeries))
    return Judged(side, distances, hard, evidence_of(fitted, split, device), parts_right)


def conclude(final: Judged, folds: list[Judged], held_out_hard: Tensor) -> Decisions:
    """The saved model's calibrations, and the verdicts on its test pairs or, if it has none, on the folds'.

    `held_out_hard` are the saved model's distances of hard negatives on the training side.
    """
    calibration = _calibration(final, folds)
    own = [_calibration(fold, _others(folds, fold)) for fold in folds]
    scaled = [_scaled(fold, calibration.threshold / rule.threshold) for fold, rule in zip(folds, own, strict=True)]
    # At a higher share than the ordinary threshold's, the one against hard negatives would let more of them pass.
    against_hard = partial(_against_hard, min(calibration.positive_share, 0.5))
    if folds:
        hard_calibration = against_hard(_pooled(scaled), _hard(scaled))
    else:
        hard_calibration = against_hard(final.evidence.labeled, held_out_hard)

    if len(final.distances):
        judged, log_odds, hard_rules = [final], calibration.log_odds(final.distances), [hard_calibration]
    else:
        judged = scaled
        log_odds = torch.cat([rule.log_odds(fold.distances) for fold, rule in zip(folds, own, strict=True)])
        hard_rules = [against_hard(_pooled(rest), _hard(rest)) for rest in (_others(scaled, one) for one in scaled)]
    return Decisions(
        judged, _pooled(judged), log_odds, _hard(judged), calibration, hard_calibration, _accepted(judged, hard_rules)
    )


def _calibration(one: Judged, folds: list[Judged]) -> Calibration:
    """A model that has no labelled distances of its own borrows those of models that were fitted like it."""
    borrows = one.evidence.labeled is None and folds
    return (replace(one.evidence, labeled=_pooled(folds)) if borrows else one.evidence).calibration()


def _against_hard(positive_share: float, ordinary: ScoredPairs | None, hard: Tensor) -> Calibration | None:
    if ordinary is None or len(hard) < FEWEST_HARD:
        return None
    return Evidence(positive_share, ordinary.with_negatives(hard)).calibration()


def _accepted(judged: list[Judged], rules: list[Calibration | None]) -> tuple[Tensor, Tensor] | None:
    thresholds = [rule.threshold for rule in rules if rule is not None]
    if len(thresholds) < len(rules) or not len(_hard(judged)):
        return None
    both = list(zip(judged, thresholds, strict=True))
    return (
        torch.cat([one.hard_distances <= threshold for one, threshold in both]),
        torch.cat([one.distances[one.pairs.same] <= threshold for one, threshold in both]),
    )


def _share(flags: Tensor) -> float | None:
    return flags.double().mean().item() if len(flags) else None


def _scaled(fold: Judged, factor: float) -> Judged:
    return replace(fold, distances=fold.distances * factor, hard_distances=fold.hard_distances * factor)


def _others(folds: list[Judged], fold: Judged) -> list[Judged]:
    return [other for other in folds if other is not fold]


def _pooled(judged: list[Judged]) -> ScoredPairs:
    return ScoredPairs(torch.cat([one.distances for one in judged]), torch.cat([one.pairs.same for one in judged]))


def _hard(judged: list[Judged]) -> Tensor:
    return torch.cat([one.hard_distances for one in judged])
