"""Where a drift of the background along z could pass for signal, and what truth labels say of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.stats import norm, rankdata
from torch import Tensor

from suite.weak.data.events import BinnedEvents, LabeledEvents
from suite.weak.data.split import Split
from suite.weak.guard.checks import FALSE_ALARMS, implied_auc
from suite.weak.guard.sidebands import LEAST_DEPENDENCE, has_summit, poor_bins, sample_of

# The share of the fractions' variance that a curve which only rises, or only falls, explains. From the first on, a peak
# is a ripple on a slope, and from the second on, its far side says little.
ALL_SLOPE, MOSTLY_SLOPE = 0.95, 0.7
# Within a class, the fractions then explain as much of a feature as z must for it to be a carrier.
NOTABLE_CORRELATION = LEAST_DEPENDENCE**0.5
# With fewer background events, a notable correlation could hide in the noise.
FEWEST_BACKGROUND = 1000
LEAST_BORNE_OUT = 0.25
COMMON_CATEGORIES = 10


def slope_share(events: BinnedEvents) -> float:
    shares = events.bin_shares().double().numpy()
    fractions, shares = events.fractions.double().numpy()[shares > 0], shares[shares > 0]
    fits = (isotonic_regression(fractions, weights=shares, increasing=rising).x for rising in (True, False))
    variance = shares @ (fractions - shares @ fractions) ** 2
    return float(1 - min(shares @ (fractions - fit) ** 2 for fit in fits) / variance) if variance > 0 else 0.0


def like_a_drift(events: BinnedEvents) -> bool:
    """Whatever signal these fractions claim, a smooth change of the background would give the same events."""
    return not has_summit(events) or slope_share(events) >= ALL_SLOPE


def bracketed(events: BinnedEvents) -> bool:
    """Whether signal-poor bins lie on both sides of the peak, so that they show what the background does across it."""
    occupied = events.occupied()
    poor, top = poor_bins(events)[occupied], int(events.fractions[occupied].argmax())
    return bool(poor[:top].any() and poor[top:].any()) and slope_share(events) < MOSTLY_SLOPE


@dataclass(frozen=True)
class Truth:
    """What labels say of the assumption that, within each class, nothing follows the fractions."""

    drifting: list[str]
    enough: bool

    @property
    def holds(self) -> bool:
        return self.enough and not self.drifting


def truth_of_features(split: Split) -> Truth | None:
    """On the training events."""
    if not isinstance(split.training, LabeledEvents):
        return None
    events = split.training.subset(sample_of(len(split.training.bins)))
    columns = zip(split.feature_names, events.features.T, strict=True)
    drifting = [
        name
        for number, (name, values) in enumerate(columns)
        if drifts(values, events, number in split.categories, len(split.feature_names))
    ]
    return Truth(drifting, _count(events.weights[~events.labels].double().numpy()) >= FEWEST_BACKGROUND)


def drifts(values: Tensor, events: LabeledEvents, category: bool = False, tests: int = 1) -> bool:
    """Whether, in either class, the place or width of the `values` follows the fractions notably and beyond noise."""
    # Where the labels show little of the signal that the fractions claim, any drift is all that a model can learn.
    notable = NOTABLE_CORRELATION * np.clip(borne_out(events) / LEAST_BORNE_OUT, 0, 1)
    for members in (events.labels, ~events.labels):
        weights, fractions = events.weights[members].double().numpy(), events.fractions[events.bins[members]].numpy()
        if weights.sum() <= 0:
            continue
        shapes = list(_shapes(values[members].numpy(), category))
        sigmas = norm.isf(FALSE_ALARMS / (4 * tests * len(shapes)))
        contrast = _standardised(fractions, weights)
        for shape in shapes:
            terms = weights / weights.sum() * contrast * _standardised(shape, weights)
            if abs(terms.sum()) > max(notable, sigmas * np.sqrt((terms**2).sum())):
                return True
    return False


def borne_out(events: LabeledEvents) -> float:
    """The slope of the true share of signal in the claimed one."""
    return float(2 * implied_auc(events.labels[None].float(), events)[0].nan_to_num(0.5) - 1)


def _shapes(values: np.ndarray, category: bool) -> Iterator[np.ndarray]:
    yield (gaps := np.isnan(values))
    if category:
        yield from (values == code for code in range(COMMON_CATEGORIES))
    elif not gaps.all():
        ranks = np.nan_to_num((rankdata(values, nan_policy="omit") - 0.5) / (~gaps).sum() - 0.5)
        yield from (ranks, np.where(gaps, 0.25, abs(ranks)))


def _standardised(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if np.ptp(values := values.astype(float)) == 0:
        return np.zeros(len(values))
    centred = values - np.average(values, weights=weights)
    return centred / np.sqrt(np.average(centred**2, weights=abs(weights)))


def _count(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum()) if weights.any() else 0.0
