"""What the bins with almost no signal say about the features, with no truth labels.

Everything here works on a feature's ranks, tabulated in narrow cells of z, so its cost is one pass over the events.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from suite.weak.data.events import BinnedEvents, histogram

# A bin is signal-poor if it lies in this lowest part of the way from its side's least fraction to the peak.
POOR_SHARE = 0.15
# Fractions have a peak if a straight line through them leaves more than this share of their variance,
PEAK_VARIANCE = 0.2
# or if they fall on both sides of some bin by more than this share of their range.
PEAK_PROMINENCE = 0.1
# The ranks beyond which a feature's tails are counted, at either end.
TAILS = np.array([[0.03], [0.1]])
SIDEBAND_SLICES, Z_CELLS, RANK_CELLS = 8, 32, 64
# A feature carries z if z explains this much of its ranks' variance in the signal-poor bins, and by this many sigma.
LEAST_DEPENDENCE, LEAST_SIGMAS = 0.01, 4
# A value that this share of the events hold makes a feature discrete.
DISCRETE_SHARE = 0.2
SAMPLE = 100_000


def poor_bins(events: BinnedEvents) -> Tensor:
    """[bins]. Each side of the richest bin has its own, unless all of that side is rich."""
    occupied = events.occupied()
    fractions, poor = events.fractions[occupied], torch.zeros_like(events.fractions, dtype=torch.bool)
    top = int(fractions.argmax())
    for side in (slice(top + 1), slice(top, None)):
        least = fractions[side].min()
        if least <= (fractions.min() + fractions.max()) / 2:
            poor[occupied[side]] |= fractions[side] <= least + POOR_SHARE * (fractions.max() - least)
    return poor


def poor_ranges(events: BinnedEvents, edges: Tensor) -> list[list[float]]:
    """The low and high edge of each stretch of signal-poor bins."""
    changes = torch.nn.functional.pad(poor_bins(events), (1, 1)).diff()
    return edges[changes].view(-1, 2).tolist()


def has_summit(events: BinnedEvents) -> bool:
    """Whether the fractions fall on both sides of some bin."""
    known = events.fractions[events.occupied()]
    floors = torch.maximum(known.cummin(dim=0).values, known.flip(0).cummin(dim=0).values.flip(0))
    return bool((known - floors).max() > PEAK_PROMINENCE * (known.max() - known.min()))


def has_peak(events: BinnedEvents) -> bool:
    """False for fractions that rise or fall evenly, whose signal-poor bins are too few to decorrelate by."""
    if has_summit(events):
        return True
    shares, fractions = events.bin_shares().double().numpy(), events.fractions.double().numpy()
    (places, both), (_, variance) = np.cov(shares.cumsum() - shares / 2, fractions, aweights=shares, ddof=0)
    return bool(both**2 < (1 - PEAK_VARIANCE) * places * variance)


def sample_of(count: int, most: int = SAMPLE) -> slice:
    return slice(None, None, max(1, math.ceil(count / most)))


def quantile_cuts(values: Tensor, parts: int) -> Tensor:
    """The distinct values that cut `values` into about equal parts. Each part holds its lower cut."""
    ordered = values[sample_of(len(values))].sort().values
    ordered = ordered[~ordered.isnan()]
    return ordered[torch.arange(1, parts) * len(ordered) // parts].unique() if len(ordered) else ordered


def is_discrete(values: Tensor) -> bool:
    known = values[sample_of(len(values))]
    known = known[~known.isnan()]
    return not len(known) or bool(known.unique(return_counts=True)[1].max() > DISCRETE_SHARE * len(known))


@dataclass(frozen=True)
class Profile:
    """A feature's place and width in each cell of z: the means of its rank and of that rank's distance from one half.

    The shares in its four tails follow. All six are scaled to unit variance over all events.
    """

    weights: np.ndarray  # [cells]
    means: np.ndarray  # [6, cells]
    variances: np.ndarray  # [6, cells], of those means


class Cells:
    """The events, cut along z so that each cell lies in one bin."""

    def __init__(self, events: BinnedEvents, z: Tensor) -> None:
        poor = poor_bins(events)[events.bins]
        slice_cuts = quantile_cuts(z[poor], SIDEBAND_SLICES)
        cuts = torch.cat([slice_cuts, quantile_cuts(z, Z_CELLS)]).unique()
        # Both terms rise with z, so their sum changes wherever either does.
        self.of_event = torch.bucketize(z, cuts, right=True) + events.bins
        self.count = len(cuts) + len(events.fractions)
        self.event_weights = events.weights.double()
        counts = self.of_event.bincount(minlength=self.count).clamp(min=1)
        lowest = z.new_full((self.count,), torch.inf).scatter_reduce_(0, self.of_event, z, "amin")
        self.z, self.fractions, in_poor = (
            (histogram(self.of_event, values, self.count) / counts).numpy()
            for values in (z, events.fractions[events.bins], poor)
        )
        # The slice of the signal-poor events that each cell belongs to, or -1.
        self.slices = np.where(in_poor > 0, torch.bucketize(lowest, slice_cuts, right=True).numpy(), -1)

    def profile(self, values: Tensor) -> Profile:
        cuts = quantile_cuts(values, RANK_CELLS)
        # A common value gets a cell of its own, and missing values get the last, which is left out.
        cuts = torch.cat([cuts, cuts.nextafter(cuts.new_tensor(torch.inf))]).unique() if is_discrete(values) else cuts
        width = len(cuts) + 2
        slots = torch.bucketize(values, cuts, right=True).masked_fill_(values.isnan(), width - 1)
        slots.add_(self.of_event, alpha=width)
        table, squares = (
            slots.bincount(weights, self.count * width).view(self.count, width)[:, :-1].numpy()
            for weights in (self.event_weights, self.event_weights.square())
        )
        totals = table.sum(axis=1).clip(min=0)
        shares = table.sum(axis=0).clip(min=0)
        shares = _ratio(shares, shares.sum())
        ranks = shares.cumsum() - shares / 2
        shapes = np.vstack([ranks, abs(ranks - 0.5), ranks < TAILS, ranks > 1 - TAILS])
        shapes -= (shapes @ shares)[:, None]
        shapes = _ratio(shapes, np.sqrt(shapes**2 @ shares).round(9)[:, None])
        variances = shapes**2 @ squares.T
        # A cell that happens to hold no event of a tail is not therefore precise.
        variances[2:] = variances[2:].clip(min=squares.sum(axis=1))
        return Profile(totals, _ratio(shapes @ table.T, totals), _ratio(variances, totals**2))

    def dependence(self, profile: Profile) -> tuple[float, float]:
        """The variance that z explains in the signal-poor bins, summed over place and width, and its noise."""
        members = (self.slices == np.unique(self.slices[self.slices >= 0])[:, None]) * profile.weights
        members = members[members.sum(axis=1) > 0]
        if len(members) < 2:
            return 0.0, 0.0
        shares = members.sum(axis=1) / members.sum()
        members /= members.sum(axis=1, keepdims=True)
        means = np.vstack([profile.means[:2], self.fractions]) @ members.T
        *of_feature, of_fractions = (means - (means @ shares)[:, None]) ** 2 @ shares
        noise = profile.variances[:2] @ (members**2).T * shares * (1 - shares)
        # The little signal in these bins can explain up to three times the fractions' variance, in each of the two.
        explained = sum(of_feature) - noise.sum() - 6 * of_fractions
        return max(0.0, float(explained)), float(np.sqrt(2 * (noise**2).sum()))


def z_carriers(features: Iterable[tuple[int, Tensor]], cells: Cells) -> dict[int, float]:
    """Number -> dependence on z, for those that carry z, strongest first."""
    found = {number: cells.dependence(cells.profile(values.contiguous())) for number, values in features}
    clear = {n: value for n, (value, noise) in found.items() if value > max(LEAST_DEPENDENCE, LEAST_SIGMAS * noise)}
    return dict(sorted(clear.items(), key=lambda item: -item[1]))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)
