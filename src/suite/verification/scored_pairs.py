"""Pairs' distances, beside their labels."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torchmetrics.functional.classification import binary_roc


@dataclass(frozen=True)
class ScoredPairs:
    distances: Tensor
    same: Tensor

    @property
    def scores(self) -> Tensor:
        """In 0..1, because torchmetrics squashes any others through a sigmoid, which merges distinct values."""
        return 1 / (1 + self.distances.double())

    def with_negatives(self, distances: Tensor) -> "ScoredPairs":
        """These positives, beside other negatives."""
        together = torch.cat([self.distances[self.same], distances])
        return ScoredPairs(together, torch.arange(len(together)) < self.same.sum())

    def roc(self) -> tuple[Tensor, Tensor]:
        """False-accept and true-accept rates."""
        false_accepts, true_accepts, _ = binary_roc(self.scores, self.same.long())
        return false_accepts, true_accepts

    def has_both_kinds(self) -> bool:
        return bool(self.same.any() and not self.same.all())
