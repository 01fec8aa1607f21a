"""A fitted model's distances, and those among them that may set its threshold."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from suite.core.errors import SuiteError
from suite.verification.data.pairs import LabeledPairs, Split, TrainingSplit, can_use_unlabeled
from suite.verification.evaluation.evidence import Evidence
from suite.verification.methods.cross_validated import Fitted
from suite.verification.scored_pairs import ScoredPairs
from suite.verification.verifier import score_pairs


def evidence_of(fitted: Fitted, split: Split, device: torch.device) -> Evidence:
    """Distances of pairs whose labels the method was not fitted on, with those labels where they are known."""
    training = split.training
    evidence = Evidence(split.assumed_share or training.positive_share)
    if fitted.out_of_fold is not None:
        labeled = ScoredPairs(_checked(fitted.out_of_fold.distances), fitted.out_of_fold.same.cpu())
        if fitted.unlabeled is not None and can_use_unlabeled(training.positive_share, len(fitted.unlabeled)):
            evidence = replace(evidence, unlabeled=_checked(fitted.unlabeled).numpy())
        return replace(evidence, labeled=labeled)
    if split.held_out is not None:
        labeled = ScoredPairs(distances_of(fitted.embedder, split.held_out, device), split.held_out.same)
        evidence = replace(evidence, labeled=labeled)
    if can_use_unlabeled(training.positive_share, len(training.unlabeled)):
        paired, swapped = _paired_and_swapped(fitted.embedder, training.to(device)).numpy()
        few = not training.traits.unseen_identities
        evidence = replace(evidence, unlabeled=paired, swapped=swapped, few_identities=few)
    return evidence


def threshold_of(fitted: Fitted, split: Split, device: torch.device) -> float:
    return evidence_of(fitted, split, device).threshold()


def distances_of(embedder: nn.Module, side: LabeledPairs | None, device: torch.device) -> Tensor:
    if side is None or not len(side.pairs):
        return torch.empty(0)
    return _checked(score_pairs(embedder, side.images.to(device), side.pairs.to(device)))


def _paired_and_swapped(embedder: nn.Module, training: TrainingSplit) -> Tensor:
    """[2, unlabelled pairs]. The pairs lie in random order, so a neighbour's partner is a random one."""
    first, second = training.unlabeled.unbind(1)
    pairs = torch.cat([training.unlabeled, torch.stack([first, second.roll(1)], dim=1)])
    return _checked(score_pairs(embedder, training.images, pairs)).view(2, -1)


def _checked(distances: Tensor) -> Tensor:
    if not distances.isfinite().all():
        raise SuiteError("Training diverged: some distances are NaN or infinite. Try a lower method.learning_rate.")
    return distances.cpu()
