"""The weakly supervised classifier of Cheong's report, which it takes from Dery, Nachman, Rubbo and Schwartzman."""

from typing import Any

from torch import Tensor

from suite.core.data import Epochs
from suite.weak.data.batches import BatchEvents, BinBatch, bin_epochs
from suite.weak.data.events import BinnedEvents
from suite.weak.losses import fraction_loss
from suite.weak.methods.base import ReplicaMethod


class Wsc(ReplicaMethod):
    revision = "924a2a635abe"

    def __init__(self, shuffle_bins: bool = True, **shared: Any) -> None:
        super().__init__(**shared)
        self.shuffle_bins = shuffle_bins

    def epochs(self, events: BinnedEvents, batch_events: BatchEvents) -> Epochs:
        return bin_epochs(events, batch_events, self.shuffle_bins)

    def loss(self, batch: BinBatch) -> Tensor:
        return self.weak_loss(self.classifier.logits(batch.features), batch)

    def weak_loss(self, logits: Tensor, batch: BinBatch) -> Tensor:
        # Eq. 2, one bin K a step.
        loss = fraction_loss(logits, batch.fraction, batch.weights)
        self.record("train/loss", loss.detach().mean())
        return loss
