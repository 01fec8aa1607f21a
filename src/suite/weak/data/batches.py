"""Cutting events into steps. Random numbers are drawn on the CPU, so a seed gives the same batches on every device."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor

from suite.core.data import Epochs
from suite.weak.data.events import BinnedEvents

BatchEvents = PositiveInt | Literal["all"]
# In a sample, negative weights can cancel the others, and dividing by that sum would blow up or reverse the loss.
LEAST_NET_WEIGHT = 0.05
# An epoch takes no more groups than this, at random.
MOST_GROUP_STEPS = 1000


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
    total = torch.maximum(weights.sum(), LEAST_NET_WEIGHT * weights.abs().sum())
    return events.features.index_select(0, rows), weights / total, events.bins.index_select(0, rows)


def bin_epochs(events: BinnedEvents, batch_events: BatchEvents, shuffle: bool) -> Epochs:
    """One step for each bin that holds events. A bin with more than `batch_events` is sampled with replacement."""
    occupied = events.occupied()
    members = events.bins.argsort(stable=True).split(events.bins.bincount()[occupied].tolist())
    fractions, sizes = events.fractions[occupied], events.bin_shares()[occupied] * len(occupied)
    steps = len(members) if events.ordered else min(len(members), MOST_GROUP_STEPS)

    def samples(order: list[int]) -> dict[int, Tensor]:
        """Bin -> positions among its members. They reach the device in one copy, since each copy waits for it."""
        if batch_events == "all":
            return {}
        large = [index for index in order if len(members[index]) > batch_events]
        drawn = [torch.randint(len(members[index]), (batch_events,)) for index in large]
        return dict(zip(large, torch.stack(drawn).to(events.bins.device), strict=True)) if large else {}

    def batches() -> Iterator[BinBatch]:
        order = torch.randperm(len(members))[:steps].tolist() if shuffle or steps < len(members) else list(range(steps))
        sampled = samples(order)
        for index in order:
            rows = members[index][sampled[index]] if index in sampled else members[index]
            yield BinBatch(*take(events, rows), fractions[index], sizes[index])

    return Epochs(batches, steps)


def importance_sampler(events: BinnedEvents, importance: Tensor) -> Callable[[int, int], tuple[Tensor, Tensor]]:
    """(steps, size) -> rows and weights, each [steps, size], that give an unbiased mean over all events.

    An event is drawn in proportion to its absolute weight and its bin's `importance`.
    """
    boosts = importance.to(events.bins.device)
    cumulative = (events.weights.abs() * boosts[events.bins]).cpu().double().cumsum(dim=0)
    scale = float(cumulative[-1] / events.weights.double().sum())

    def draw(steps: int, size: int) -> tuple[Tensor, Tensor]:
        lots = torch.rand(steps, size, dtype=torch.float64) * cumulative[-1]
        rows = torch.searchsorted(cumulative, lots).to(events.bins.device)
        return rows, events.weights[rows].sign() * (scale / size) / boosts[events.bins[rows]]

    return draw


def mixed_rows(
    events: BinnedEvents, batch_events: BatchEvents, steps: int, generator: torch.Generator | None = None
) -> tuple[Tensor, ...]:
    """Each step's rows, drawn without regard to z. With `all`, the steps share out all events."""
    count, device = len(events.bins), events.bins.device
    if batch_events == "all":
        return torch.randperm(count, generator=generator).to(device).tensor_split(steps)
    return torch.randint(count, (steps, batch_events), generator=generator).to(device).unbind()
