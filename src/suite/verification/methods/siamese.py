"""The supervised control that the paper lacks: VerVAT's Eq. 4 alone, on the labelled pairs."""

from typing import Any

from pydantic import PositiveFloat
from torch import Tensor, nn

from suite.verification.data.pairs import Batch
from suite.verification.losses import contrastive_loss
from suite.verification.methods.base import NetworkMethod


class Siamese(NetworkMethod):
    revision = "0cd323085cb4"

    def __init__(self, encoder: nn.Module, margin: PositiveFloat = 1.0, **shared: Any) -> None:
        super().__init__(encoder, **shared)
        self.margin = margin

    def loss(self, batch: Batch) -> Tensor:
        return contrastive_loss(self.labeled_distances(batch), batch.same, self.margin)
