"""What events say of a classifier when their truth is unknown. Logits are [replicas, events]."""

import math
from dataclasses import dataclass

import torch
from scipy.stats import chi2
from torch import Tensor

from suite.weak.data.events import BinnedEvents, effective_counts, histogram
from suite.weak.guard.sidebands import SIDEBAND_SLICES, quantile_cuts
from suite.weak.metrics import LOOSE_BACKGROUND_EFFICIENCY, jensen_shannon

# Less sculpting than this, in bits, changes the passing share by under about a third across the signal-poor bins.
NOTABLE_SCULPTING = 0.02
# The share of unsculpted samples whose noise would pass for sculpting.
FALSE_ALARMS = 1e-3
FEWEST_SIDEBAND_EVENTS = 100
# Mean ranks that miss their line by less than this change an implied AUC by about as little.
RANK_TOLERANCE = 0.005


def weighted_ranks(logits: Tensor, weights: Tensor) -> Tensor:
    """For one replica, the share of the weight below each event, with ties in the middle."""
    values, places = logits.unique(return_inverse=True)
    totals = histogram(places, weights, len(values))
    return ((totals.cumsum(dim=0) - totals / 2) / totals.sum())[places]


def implied_auc(logits: Tensor, events: BinnedEvents) -> tuple[Tensor, float]:
    """Each replica's AUC if the bins differ in nothing but their fractions, and its statistical error.

    A bin's mean rank is then a straight line in its fraction, and that line's slope is the AUC less one half.
    """
    weights, fractions = events.weights.double(), events.fractions[events.bins].double()
    contrast = fractions - weights @ fractions / weights.sum()
    coefficients = weights * contrast / (weights @ contrast.square())
    slopes = torch.stack([coefficients @ weighted_ranks(replica, weights) for replica in logits])
    return 0.5 + slopes, math.sqrt(coefficients.square().sum() / 12)


def ranks_are_straight(logits: Tensor, events: BinnedEvents) -> bool:
    """Whether the bins' mean ranks of one score lie on that line, within their noise."""
    count, weights = len(events.fractions), events.weights.double()
    totals, precise = histogram(events.bins, weights, count), effective_counts(events.bins, weights, count)
    means = histogram(events.bins, weights * weighted_ranks(logits, weights), count) / totals
    if (freedom := int((known := totals > 0).sum()) - 2) < 1:
        return False
    errors = (1 / (12 * precise[known]) + RANK_TOLERANCE**2).sqrt()
    terms = torch.stack([1 / errors, events.fractions[known] / errors], dim=1)
    pulls = means[known] / errors
    return float((pulls - terms @ torch.linalg.pinv(terms).matmul(pulls)).square().sum()) < chi2.isf(
        FALSE_ALARMS, freedom
    )


@dataclass(frozen=True)
class SidebandSculpting:
    bits: Tensor  # [replicas]
    limit: float  # above this, it is both notable and beyond noise
    noise: float  # the mean without any sculpting

    @property
    def found(self) -> bool:
        return bool(self.bits.median() > self.limit)

    @property
    def decided(self) -> bool:
        """False where notable sculpting could be noise, or could hide in it."""
        return self.found or max(float(self.bits.median()), self.noise) <= NOTABLE_SCULPTING


def sideband_sculpting(logits: Tensor, events: BinnedEvents, z: Tensor, poor: Tensor) -> SidebandSculpting | None:
    """The divergence in z between the background's top tenth and the rest, in the signal-poor bins.

    Their expected signal is let through on top of that tenth, and then subtracted.
    """
    inside, weights, fractions = poor[events.bins], events.weights.double(), events.fractions[events.bins].double()
    count = float(effective_counts(inside.long(), weights, 2)[1])
    if count < FEWEST_SIDEBAND_EVENTS or weights[inside].sum() <= 0:
        return None
    _, slices = torch.bucketize(z[inside], quantile_cuts(z[inside], SIDEBAND_SLICES), right=True).unique(
        return_inverse=True
    )
    if (parts := int(slices.max()) + 1) < 2:
        return None
    total, signal = (histogram(slices, values[inside], parts) for values in (weights, weights * fractions))
    rich, mean_fraction = weights * ~inside, float(signal.sum() / total.sum())
    share = LOOSE_BACKGROUND_EFFICIENCY + (1 - LOOSE_BACKGROUND_EFFICIENCY) * mean_fraction
    bits = []
    for replica in logits:
        top = weighted_ranks(replica[inside], weights[inside]) >= 1 - share
        cut = replica[inside].masked_fill(~top, torch.inf).min()
        passing = histogram(slices, weights[inside] * top, parts)
        # The passing share is a straight line in the fraction, which at 1 gives the signal's efficiency.
        rise = rich @ (replica >= cut).double() / rich.sum() - share
        slope = rise / (rich @ fractions / rich.sum() - mean_fraction)
        background = passing - (share + slope * (1 - mean_fraction)).nan_to_num().clamp(0, 1) * signal
        bits.append(jensen_shannon(background, total - signal - background))
    # Without sculpting, the divergence is a chi-square times this.
    binomial = LOOSE_BACKGROUND_EFFICIENCY * (1 - LOOSE_BACKGROUND_EFFICIENCY) * (1 - mean_fraction)
    unit = share * (1 - share) / (8 * math.log(2) * count * binomial**2)
    limit = max(NOTABLE_SCULPTING, unit * float(chi2.isf(FALSE_ALARMS, parts - 1)))
    # A constant score passes all events or none, and sculpts nothing.
    return SidebandSculpting(torch.stack(bits).nan_to_num(), limit, unit * (parts - 1))


def predicted_fractions(
    scores: Tensor, held_out: BinnedEvents, training_scores: Tensor, training: BinnedEvents
) -> dict[str, Tensor]:
    """For each held-out bin, the mean of `scores`, [events], and the fraction that it stands for, with its error.

    The classes overlap, so a mean score is no fraction. The straight line between the two is the training side's.
    """
    count, weights = len(held_out.fractions), held_out.weights.double()
    terms = torch.stack([torch.ones(len(training.bins)), training.fractions[training.bins]]).double()
    weighted = terms * training.weights
    offset, slope = torch.linalg.pinv(weighted @ terms.T) @ (weighted @ training_scores.double())
    totals = histogram(held_out.bins, weights, count)
    totals = torch.where(totals > 0, totals, torch.nan)
    means = histogram(held_out.bins, weights * scores, count) / totals
    errors = histogram(held_out.bins, (weights * (scores - means[held_out.bins])).square(), count).sqrt() / totals
    return {"mean_score": means, "predicted": (means - offset) / slope, "error": errors / slope.abs()}
