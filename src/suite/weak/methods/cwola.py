"""Classification without labels (Metodiev, Nachman and Thaler 2017): tell the signal-rich bins from the others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from suite.core.build import OpenShare
from suite.core.data import Epochs
from suite.weak.data.batches import BatchEvents, LabeledBatch, mixed_rows, take
from suite.weak.data.events import MANY_GROUPS, BinnedEvents, histogram
from suite.weak.losses import event_loss
from suite.weak.methods.base import ReplicaMethod


class Cwola(ReplicaMethod):
    revision = "b14ad161752a"

    def __init__(self, rich_share: OpenShare = 0.3, **shared: Any) -> None:
        super().__init__(**shared)
        self.rich_share = rich_share

    def epochs(self, events: BinnedEvents, batch_events: BatchEvents) -> Epochs:
        rich = rich_bins(events, self.rich_share)
        share = (events.bin_shares() @ rich.float()).clamp(1e-6, 1 - 1e-6)
        # The two mixtures weigh the same.
        balanced = replace(events, weights=events.weights / torch.where(rich, share, 1 - share)[events.bins])
        steps = MANY_GROUPS if events.whole_groups else len(events.occupied())

        def batches() -> Iterator[LabeledBatch]:
            for rows in mixed_rows(events, batch_events, steps):
                yield LabeledBatch(*take(balanced, rows), rich[events.bins[rows]])

        return Epochs(batches, steps)

    def loss(self, batch: LabeledBatch) -> Tensor:
        loss = event_loss(self.classifier.logits(batch.features), batch.labels, batch.weights)
        self.record("train/loss", loss.detach().mean())
        return loss


def rich_bins(events: BinnedEvents, share: float) -> Tensor:
    """The richest bins, with as nearly `share` of the weight as they can. Only the order of the fractions counts."""
    levels, level_of = events.fractions.unique(return_inverse=True)
    at_or_above = histogram(level_of, events.bin_shares(), len(levels)).flip(0).cumsum(dim=0).flip(0)
    candidates = level_of[events.occupied()].unique()[1:]
    return level_of >= candidates[(at_or_above[candidates] - share).abs().argmin()]
