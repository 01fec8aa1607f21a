"""Discriminative deep metric learning: Hu, Lu and Tan, CVPR 2014. It uses the labelled pairs alone."""

from typing import Any

from pydantic import PositiveFloat
from torch import Tensor

from suite.verification.data.pairs import Batch
from suite.verification.losses import ddml_loss
from suite.verification.methods.base import NetworkMethod


class Ddml(NetworkMethod):
    revision = "1b1ca20fc18f"

    def __init__(self, tau: PositiveFloat, sharpness: PositiveFloat, **shared: Any) -> None:
        super().__init__(**shared)
        self.tau = tau
        self.sharpness = sharpness

    def loss(self, batch: Batch) -> Tensor:
        return ddml_loss(self.labeled_distances(batch), batch.same, self.tau, self.sharpness)
