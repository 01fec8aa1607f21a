"""Discriminative deep metric learning: Hu, Lu and Tan, CVPR 2014. It uses the labelled pairs alone."""

from typing import Any

from pydantic import PositiveFloat
from torch import Tensor, nn

from suite.verification.data.pairs import Batch
from suite.verification.losses import ddml_loss
from suite.verification.methods.base import NetworkMethod


class Ddml(NetworkMethod):
    revision = "1b1ca20fc18f"

    def __init__(
        self, encoder: nn.Module, tau: PositiveFloat = 1.0, sharpness: PositiveFloat = 6.0, **shared: Any
    ) -> None:
        super().__init__(encoder, **shared)
        self.tau = tau
        self.sharpness = sharpness

    def loss(self, batch: Batch) -> Tensor:
        return self.pair_loss(self.labeled_distances(batch), batch.same)

    def pair_loss(self, distances: Tensor, same: Tensor) -> Tensor:
        return ddml_loss(distances, same, self.tau, self.sharpness)
