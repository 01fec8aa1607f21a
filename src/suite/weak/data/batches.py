"""Cutting events into steps. Random numbers are drawn on the CPU, so a seed gives the same batches on every device."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor

from suite.core.data import Epochs
from suite.weak.data.events import BinnedEvents

BatchEvents = PositiveInt | Literal["all"]


@dataclass(frozen=True)
class Batch:
    features: Tensor  # [events, features]
    weights: Tensor  # [events], summing to 1, so that `values @ weights` is a mean
    bins: Tensor  # [events]


@dataclass(frozen=True)
class BinBatch(Batch):
    """One bin, or a sample of it: the report's K and y_K."""

    fraction: Tensor
    # The bin's weight over that of an average bin. Times this, a mean over steps is a mean over events.
    relative_size: Tensor


@dataclass(frozen=True)
class LabeledBatch(Batch):
    labels: Tensor


def take(events: BinnedEvents, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The fields of a `Batch`."""
    weights = events.weights.index_select(0, rows)
    return events.features.index_select(0, rows), weights / weights.sum(), events.bins.index_select(0, rows)


def bin_epochs(events: BinnedEvents, batch_events: BatchEvents, shuffle: bool) -> Epochs:
    """One step for each bin that holds events. A bin with more than `batch_events` is sampled with replacement."""
    occupied = events.occupied()
    members = events.bins.argsort(stable=True).split(events.bins.bincount()[occupied].tolist())
    fractions, sizes = events.fractions[occupied], events.bin_shares()[occupied] * len(occupied)

    def batches() -> Iterator[BinBatch]:
        for index in torch.randperm(len(members)).tolist() if shuffle else range(len(members)):
            rows = members[index]
            if batch_events != "all" and len(rows) > batch_events:
                rows = rows[torch.randint(len(rows), (batch_events,)).to(rows.device)]
            yield BinBatch(*take(events, rows), fractions[index], sizes[index])

    return Epochs(batches, len(members))


def mixed_rows(
    events: BinnedEvents, batch_events: BatchEvents, steps: int, generator: torch.Generator | None = None
) -> tuple[Tensor, ...]:
    """Each step's rows, drawn without regard to z. With `all`, the steps share out all events."""
    count, device = len(events.bins), events.bins.device
    if batch_events == "all":
        return torch.randperm(count, generator=generator).to(device).tensor_split(steps)
    return torch.randint(count, (steps, batch_events), generator=generator).to(device).unbind()
