"""A window's background from the sidebands, and the significance of what lies above that.

Without a signal, the share of events that pass a cut changes smoothly along z. Its log-odds are fitted with a
polynomial, so the shape of the spectrum itself needs no model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri, expit, logit, xlogy

from suite.weak.search.windows import Window

HIGHEST_DEGREE = 3
# In chi-square: what a further degree must gain, and what a trend must gain over a constant to count as one.
DEGREE_COST, CLEAR_TREND = 7, 12
# Sidebands close unless chance gives their misfit more rarely than this. Errors grow with it from one sigma on.
LEAST_CLOSURE, ONE_SIGMA = 0.001, 0.16
# A strong peak's own tails reach the sidebands. They may explain this share of its chi-square there.
TAILS = 0.1
FEWEST_NEIGHBOURS = 3


@dataclass(frozen=True)
class Counts:
    """For each bin of z. Dividing by `units` gives the numbers of unweighted events that would be as precise."""

    passed: np.ndarray
    total: np.ndarray
    units: np.ndarray
    places: np.ndarray  # the mean position of the bin's events, from -1 to 1
    follows_z: bool  # the features still do, so a classifier can select a broad hump of the background

    def without(self, bins: slice) -> Self:
        kept = np.ones(len(self.total))
        kept[bins] = 0
        return replace(self, passed=self.passed * kept, total=self.total * kept)

    def of(self, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The effective numbers of events that pass, and of all."""
        return self.passed[bins] / self.units[bins], self.total[bins] / self.units[bins]

    def occupied(self, window: Window) -> list[np.ndarray]:
        return [region[self.total[region] > 0] for region in window.regions(len(self.total))]


@dataclass(frozen=True)
class Fit:
    """A logistic regression of counts."""

    coefficients: np.ndarray
    covariance: np.ndarray
    deviance: float


class Band:
    """The events between two successive cuts, and the fit to their sidebands with the lowest degree that those need."""

    def __init__(self, counts: Counts, window: Window) -> None:
        self.counts = counts
        lower, inside, upper = counts.occupied(window)
        sidebands = np.r_[lower, upper]
        self.centre = counts.places[sidebands].mean()
        least = 2 if counts.follows_z else 1
        highest = int(np.clip(len(sidebands) // 3, least, HIGHEST_DEGREE))
        fits = [logistic_fit(*counts.of(sidebands), self._powers(sidebands, degree)) for degree in range(highest + 1)]
        self.degree = min(range(least, highest + 1), key=lambda degree: fits[degree].deviance + DEGREE_COST * degree)
        self.fit, self.freedom = fits[self.degree], max(1, len(sidebands) - self.degree - 1)
        self.inflation = max(1.0, float(self.fit.deviance / chdtri(self.freedom, ONE_SIGMA)))

        # A bend that is only a fluctuation must not make an excess.
        rivals = [(sidebands, degree) for degree in range(least, self.degree + 1)]
        if counts.follows_z or fits[0].deviance - self.fit.deviance > CLEAR_TREND:
            # A step or a steep turn-on between the sidebands fits no polynomial. A peak rises above both neighbours.
            near = max(window.width, FEWEST_NEIGHBOURS)
            rivals += [(lower[-near:], 0), (upper[:near], 0)]
        self.sigma = min(self._above(inside, *rival) for rival in rivals)

    def background(self, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The events that the fit expects in these bins, and their covariance."""
        powers = self._powers(bins, self.degree)
        rates, total = expit(powers @ self.fit.coefficients), self.counts.total[bins]
        slopes = powers * (total * rates * (1 - rates))[:, None]
        return total * rates, slopes @ self.fit.covariance @ slopes.T * self.inflation

    def _powers(self, bins: np.ndarray, degree: int) -> np.ndarray:
        return np.vander(self.counts.places[bins] - self.centre, degree + 1, increasing=True)

    def _above(self, inside: np.ndarray, outside: np.ndarray, degree: int) -> float:
        """The signed root of the profile likelihood ratio, for a higher pass rate `inside` (Cowan et al. 2011)."""
        bins = np.r_[inside, outside]
        (passed, total), powers = self.counts.of(bins), self._powers(bins, degree)
        raised = np.arange(len(bins)) < len(inside)
        # Half an event less makes this the chance of so many events or more, where there are few.
        passed = passed * np.where(raised, 1 - 0.5 / max(0.5, passed[raised].sum()), 1)
        without, with_peak = logistic_fit(passed, total, powers), logistic_fit(passed, total, np.c_[powers, raised])
        return float(np.sign(with_peak.coefficients[-1]) * np.sqrt(max(0, without.deviance - with_peak.deviance)))


@dataclass(frozen=True)
class Excess:
    """A window at a cut. The bands above the cut count alike, so the few purest events are not lost among the many."""

    window: Window
    cut: float
    bands: Sequence[Band]

    @cached_property
    def sigma(self) -> float:
        """Stouffer's combination, since the bands share no event."""
        return sum(band.sigma / math.sqrt(band.inflation) for band in self.bands) / math.sqrt(len(self.bands))

    @property
    def tails(self) -> float:
        """The chi-square that this excess may cause outside its window."""
        return TAILS * sum(max(0, band.sigma) ** 2 for band in self.bands)

    @property
    def passed(self) -> np.ndarray:
        return np.sum([band.counts.passed for band in self.bands], axis=0)

    def background(self, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        expected, covariances = zip(*(band.background(bins) for band in self.bands), strict=True)
        return np.sum(expected, axis=0), np.sum(covariances, axis=0)

    def closes(self, tails: float) -> bool:
        return all(chdtrc(band.freedom, max(0, band.fit.deviance - tails)) >= LEAST_CLOSURE for band in self.bands)


def excesses_of(window: Window, cuts: Sequence[float], counts: Sequence[Counts]) -> list[Excess]:
    """`cuts` run from the tightest, and `counts` are of the band that each adds."""
    bands = [Band(of_band, window) for of_band in counts]
    return [Excess(window, cut, bands[: number + 1]) for number, cut in enumerate(cuts)]


def logistic_fit(passed: np.ndarray, total: np.ndarray, design: np.ndarray) -> Fit:
    """Newton's method. The first column of `design` is one. A faint ridge keeps empty bins from driving it away."""
    ridge, failed = 1e-4 * np.eye(design.shape[1]), total - passed
    start = np.zeros(design.shape[1])
    start[0] = logit((passed.sum() + 0.5) / (total.sum() + 1))
    coefficients = start.copy()
    for _ in range(100):
        rates = expit(design @ coefficients)
        covariance = np.linalg.inv((design.T * (total * rates * (1 - rates))) @ design + ridge)
        slope = design.T @ (passed - total * rates) - ridge @ (coefficients - start)
        step = covariance @ slope
        if step @ slope < 1e-6:
            break
        coefficients += step / max(1, np.abs(design @ step).max() / 2)
    logs = design @ coefficients
    saturated = xlogy(passed, passed / total) + xlogy(failed, failed / total)
    deviance = 2 * (saturated + passed * np.logaddexp(0, -logs) + failed * np.logaddexp(0, logs)).sum()
    return Fit(coefficients, covariance, float(deviance))
