"""Events in bins of z, with and without their truth."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import torch
from torch import Tensor

from suite.core.errors import SuiteError

# Fractions closer than this differ by rounding alone.
SAME_FRACTION = 1e-6
# From this many groups on, the split and the folds keep each group whole.
MANY_GROUPS = 50


@dataclass(frozen=True)
class BinnedEvents:
    """All that a weak method may know."""

    features: Tensor  # [events, features]
    weights: Tensor  # [events]
    bins: Tensor  # [events], each event's bin of z, or its group
    fractions: Tensor  # [bins], the weighted share of signal; 0 in an empty bin
    fraction_errors: Tensor | None = field(default=None, kw_only=True)  # [bins], one standard deviation
    ordered: bool = field(default=True, kw_only=True)  # false for groups, which have no z and no neighbours

    def to(self, device: torch.device) -> Self:
        return replace(self, **{name: value.to(device) for name, value in self._tensors().items()})

    def subset(self, rows: Tensor | slice) -> Self:
        of_events = {name: value for name, value in self._tensors().items() if not name.startswith("fraction")}
        return replace(self, **{name: value[rows] for name, value in of_events.items()})

    def joined(self, other: "BinnedEvents") -> "BinnedEvents":
        both: dict[str, Any] = {
            name: torch.cat([getattr(self, name), getattr(other, name)]) for name in ("features", "weights", "bins")
        }
        return replace(self.without_labels(), **both)

    def without_labels(self) -> "BinnedEvents":
        return BinnedEvents(**{known.name: getattr(self, known.name) for known in fields(BinnedEvents)})

    def without_other_fractions(self) -> Self:
        """With 0 for every bin that holds none of these events."""
        return replace(self, fractions=self.fractions * (self.bins.bincount(minlength=len(self.fractions)) > 0))

    @property
    def whole_groups(self) -> bool:
        return not self.ordered and len(self.fractions) >= MANY_GROUPS

    def bin_shares(self) -> Tensor:
        """p(z): each bin's share of the total weight. In a part of the events, negative weights can outweigh a bin."""
        totals = histogram(self.bins, self.weights, len(self.fractions)).clamp(min=0)
        return (totals / totals.sum()).float()

    def occupied(self) -> Tensor:
        """The bins that hold an event."""
        return self.bins.bincount().nonzero()[:, 0]

    def _tensors(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}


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
        kind = "bin" if events.ordered else "group"
        raise SuiteError(
            f"Every {kind} that holds events has the same signal fraction, {fractions[0]:.3g}. A constant score "
            f"matches them all, so they cannot tell signal from background. Choose {kind}s whose fractions differ."
        )
