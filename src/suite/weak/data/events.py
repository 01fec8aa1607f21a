"""Events in bins of z, with and without their truth."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

from suite.core.errors import SuiteError

# Fractions closer than this differ by rounding alone.
SAME_FRACTION = 1e-6


@dataclass(frozen=True)
class BinnedEvents:
    """All that a weak method may know."""

    features: Tensor  # [events, features]
    weights: Tensor  # [events]
    bins: Tensor  # [events], each event's bin of z
    fractions: Tensor  # [bins], the weighted share of signal; 0 in an empty bin

    def to(self, device: torch.device) -> Self:
        return replace(self, **{field.name: getattr(self, field.name).to(device) for field in fields(self)})

    def subset(self, rows: Tensor | slice) -> Self:
        names = (field.name for field in fields(self) if field.name != "fractions")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def joined(self, other: "BinnedEvents") -> "BinnedEvents":
        both = {
            name: torch.cat([getattr(self, name), getattr(other, name)]) for name in ("features", "weights", "bins")
        }
        return BinnedEvents(**both, fractions=self.fractions)

    def without_labels(self) -> "BinnedEvents":
        return BinnedEvents(self.features, self.weights, self.bins, self.fractions)

    def bin_shares(self) -> Tensor:
        """p(z): each bin's share of the total weight. In a part of the events, negative weights can outweigh a bin."""
        totals = histogram(self.bins, self.weights, len(self.fractions)).clamp(min=0)
        return (totals / totals.sum()).float()

    def occupied(self) -> Tensor:
        """The bins that hold an event."""
        return self.bins.bincount().nonzero()[:, 0]


@dataclass(frozen=True)
class LabeledEvents(BinnedEvents):
    labels: Tensor  # [events], true for signal


def bin_events(features: Tensor, z: Tensor, labels: Tensor, weights: Tensor, edges: Tensor) -> LabeledEvents:
    bins, count = bins_of(z, edges), len(edges) - 1
    totals, signal = histogram(bins, weights, count), histogram(bins, weights * labels, count)
    fractions = torch.where(totals != 0, signal / totals, 0)
    return LabeledEvents(features.float(), weights.float(), bins, fractions.float(), labels)


def bins_of(z: Tensor, edges: Tensor) -> Tensor:
    """Every z lies within the edges. A bin holds its lower edge, and the last one its upper edge too."""
    return torch.bucketize(z, edges[1:-1], right=True)


def effective_counts(bins: Tensor, weights: Tensor, count: int) -> Tensor:
    """For each bin, the number of unweighted events that would be as precise."""
    return (histogram(bins, weights, count).square() / histogram(bins, weights.double().square(), count)).nan_to_num()


def histogram(bins: Tensor, weights: Tensor, count: int) -> Tensor:
    return weights.new_zeros(count, dtype=torch.float64).index_add_(0, bins, weights.double())


def require_distinct_fractions(events: BinnedEvents) -> None:
    fractions = events.fractions[events.occupied()]
    if fractions.max() - fractions.min() < SAME_FRACTION:
        raise SuiteError(
            f"Every bin that holds events has the same signal fraction, {fractions[0]:.3g}. A constant score matches "
            "them all, so they cannot tell signal from background. Choose bins whose fractions differ."
        )
