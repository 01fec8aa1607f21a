"""Do the best-scoring events gather where the fractions are high? A faint signal shows only there."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr, logsumexp, ndtri_exp
from torch import Tensor

from suite.weak.data.events import BinnedEvents

# The shares of the events that are tried as the tail, as long as it holds this many.
SHARES, FEWEST_EVENTS = (0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001), 10
CLEAR_SIGMAS = 3


@dataclass(frozen=True)
class Tail:
    share: float
    observed: float  # of its events, those in the bins that are richer than the average
    expected: float  # at the rate at which the other bins' events reach it
    sigmas: float  # allowing for the number of shares that were tried

    @property
    def clear(self) -> bool:
        return self.sigmas >= CLEAR_SIGMAS


def tail_test(logits: Tensor, events: BinnedEvents) -> Tail | None:
    """For one score, [events], that was not trained on these events."""
    scores, weights, bins = logits.numpy(), events.weights.double().numpy(), events.bins.numpy()
    totals, fractions = np.bincount(bins, weights, len(events.fractions)).clip(min=0), events.fractions.double().numpy()
    shares, contrasts = totals / totals.sum(), fractions - totals @ fractions / totals.sum()
    tried = [share for share in SHARES if share * len(scores) >= FEWEST_EVENTS]
    if not tried or np.ptp(fractions[totals > 0]) == 0:
        return None
    contrast, units, found = contrasts[bins], units_of(events), []
    # Weights may be larger in some bins than in others, and those bins' counts then vary more.
    uneven = max(1, np.mean((weights * contrast) ** 2) / np.mean(weights**2) / (shares @ contrasts**2))
    for cut in np.unique(np.quantile(scores, 1 - np.array(tried), method="higher")):
        top = scores >= cut
        if top.all() or (passing := weights @ top) <= 0:
            continue
        share, rich = passing / weights.sum(), contrast > 0
        count = passing**2 / (weights**2 @ top) / uneven / design_effect(weights * (top - share), units)
        sigmas = _sigmas((weights * contrast) @ top / passing, count, contrasts[totals > 0], shares[totals > 0])
        expected = weights @ rich * (weights @ (top & ~rich)) / (weights @ ~rich)
        found.append((sigmas, share, weights @ (top & rich), expected))
    if not found:
        return None
    sigmas, share, observed, expected = map(float, max(found))
    log_p = min(math.log(0.5), math.log(len(found)) + log_ndtr(-sigmas))
    return Tail(share, observed, expected, abs(float(ndtri_exp(log_p))))


def units_of(events: BinnedEvents) -> np.ndarray:
    """For each event, a number that it shares with those that are no further evidence: its whole group, or repeats."""
    if events.whole_groups:
        return events.bins.numpy()
    features = events.features.nan_to_num()
    differs = (features[1:] != features[:-1]).any(dim=1) | (events.bins[1:] != events.bins[:-1])
    return np.r_[0, differs.numpy().cumsum()]


def design_effect(terms: np.ndarray, units: np.ndarray) -> float:
    """By how much more a sum of `terms` varies because those of a unit go together (Kish 1965)."""
    return max(1.0, float((np.bincount(units, terms) ** 2).sum() / ((terms**2).sum() or 1)))


def _sigmas(mean: float, count: float, values: np.ndarray, chances: np.ndarray) -> float:
    """The root of twice the log-likelihood ratio for a `mean` of `count` draws. It holds for skewed `values` too."""
    if mean <= 0:
        return 0.0
    scale = abs(values).max()
    best = minimize_scalar(
        lambda slant: logsumexp(math.exp(slant) * (values - min(mean, values.max())) / scale, b=chances),
        bounds=(-12, 6),
        method="bounded",
    )
    return math.sqrt(2 * count * max(0, -best.fun))
