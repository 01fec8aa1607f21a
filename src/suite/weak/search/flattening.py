"""Each feature as its Gaussian score among the events at the same z.

A search does not know where the signal lies, so it has no signal-poor bins to measure in. It takes the stiffest
treatment that leaves a feature flat along z, apart perhaps from one stretch of bins, which may be the signal. Curves
that bend are not among them: fitted across a kinematic threshold they ripple, and each ripple looks like a peak.
"""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander
from scipy.optimize import minimize
from scipy.special import chdtrc, ndtr, ndtri
from scipy.stats import rankdata

from suite.weak.search.events import Spectrum

LARGEST_SCORE, MISSING_SCORE = 3.5, -4.0
# As Gaussian scores: the quantiles that get a line, and those between which flatness is tested.
LINE_LEVELS, TESTED_LEVELS = np.linspace(-3, 3, 17), np.r_[-3.75, np.linspace(-2.1, 2.1, 9)]
# How often chance alone may make a feature, or all of them together, seem to follow z.
FALSE_ALARMS, HIDDEN_LINES_P = 0.002, 0.05
# The share of the bins that a signal may take up, and the bins at either end that it may not.
SIGNAL_SHARE, END_BINS = 0.3, 3
# In units of a feature's width.
NEGLIGIBLE_SHIFT = 0.05
FEWEST_FOR_LINES, FEWEST_A_CELL, TESTED_DEGREE = 500, 3, 4


class Treatment(StrEnum):
    NONE = "left as it is"
    LINES = "freed of a linear drift"
    BINS = "ranked within each bin"


def flattened(feature: np.ndarray, spectrum: Spectrum, rng: np.random.Generator) -> tuple[np.ndarray, Treatment]:
    feature = np.where(np.isfinite(feature), feature, np.nan).astype(float)
    for scores, treatment, tested in _candidates(feature, spectrum):
        # With a stretch hidden, a line can pass for a step, so it must fit better.
        least = HIDDEN_LINES_P if treatment == Treatment.LINES and not tested.all() else FALSE_ALARMS
        if _flatness(scores[tested], spectrum.bins[tested]) > least:
            return scores, treatment
    # This is flat whatever the feature does, but hides a signal that shows in no other feature.
    order = np.lexsort((rng.random(len(feature)), np.nan_to_num(feature, nan=-np.inf), spectrum.bins))
    sizes, bins = np.bincount(spectrum.bins), spectrum.bins[order]
    ranks = np.arange(len(order)) - (sizes.cumsum() - sizes)[bins]
    scores[order] = ndtri((ranks + rng.random(len(order))) / sizes[bins]).clip(-LARGEST_SCORE, LARGEST_SCORE)
    return scores, Treatment.BINS


def still_follow_z(terms: np.ndarray, places: np.ndarray) -> bool:
    """Whether the mean of any product of two `terms` has a slope or a bend along z.

    Features are flattened one at a time, so their correlations may go on changing.
    """
    events = terms.shape[1]
    trends = np.linalg.qr(legvander(places, 2))[0].T[1:].astype(np.float32)
    squares = terms**2
    variances = (squares @ squares.T / events - (terms @ terms.T / events) ** 2).clip(min=0) + 1e-3
    sigmas = np.array([(terms * trend) @ terms.T for trend in trends]) / np.sqrt(variances)
    return bool(np.abs(sigmas).max() > -ndtri(FALSE_ALARMS / sigmas.size))


def changes_abruptly(feature: np.ndarray, bins: np.ndarray, compared: np.ndarray) -> bool:
    """Whether no cubic follows the feature's mean through the `compared` bins, as across a kinematic threshold."""
    known = np.isfinite(feature) & np.isin(bins, compared)
    values = pd.Series(feature[known], dtype=float)
    by_bin = values.clip(*values.quantile([0.001, 0.999])).groupby(bins[known]).agg(["mean", "std", "size"]).dropna()
    if len(by_bin) <= 4 or not by_bin["std"].any():
        return False
    errors = by_bin["std"].clip(lower=by_bin["std"].mean() / 2) * np.sqrt(1 / by_bin["size"] + NEGLIGIBLE_SHIFT**2)
    curve = np.polynomial.Polynomial.fit(by_bin.index, by_bin["mean"], 3, w=1 / errors)
    misfit = (((by_bin["mean"] - curve(by_bin.index.to_numpy())) / errors) ** 2).sum()
    return bool(chdtrc(len(by_bin) - 4, misfit) < FALSE_ALARMS / 4)


def _candidates(feature: np.ndarray, spectrum: Spectrum) -> Iterator[tuple[np.ndarray, Treatment, np.ndarray]]:
    """Scores, and the events among which they must be flat."""
    everywhere, plain = np.ones(len(feature), bool), _gaussian_scores(feature)
    yield plain, Treatment.NONE, everywhere
    drifting = _between_lines(feature, spectrum.z, everywhere)
    yield drifting, Treatment.LINES, everywhere
    yield plain, Treatment.NONE, _outside_worst_stretch(plain, spectrum.bins)
    outside = _outside_worst_stretch(drifting, spectrum.bins)
    yield _between_lines(feature, spectrum.z, outside), Treatment.LINES, outside


def _gaussian_scores(values: np.ndarray) -> np.ndarray:
    known, scores = ~np.isnan(values), np.full(len(values), MISSING_SCORE, np.float32)
    scores[known] = ndtri((rankdata(values[known]) - 0.5) / known.sum()).clip(-LARGEST_SCORE, LARGEST_SCORE)
    return scores


def _pulls(scores: np.ndarray, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each count in a table of bins and levels, against no dependence; and what is expected there."""
    shape = bins.max() + 1, len(TESTED_LEVELS) + 1
    counts = np.bincount(bins * shape[1] + np.searchsorted(TESTED_LEVELS, scores), minlength=shape[0] * shape[1])
    table = counts.reshape(shape)[:, counts.reshape(shape).any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(scores)
    return (table - expected) / np.sqrt(expected.clip(min=1e-9)), expected


def _flatness(scores: np.ndarray, bins: np.ndarray) -> float:
    """A p-value, from chi-square tests of any pattern, and of each polynomial trend, which the first is slow to see."""
    pulls, expected = _pulls(scores, bins)
    (count, levels), filled = pulls.shape, expected >= FEWEST_A_CELL
    trends = np.linalg.qr(legvander(np.linspace(-1, 1, count), TESTED_DEGREE) * np.sqrt(expected[:, :1]))[0].T[1:]
    pattern = chdtrc(max(1, filled.sum() * (1 - 1 / levels) - levels + 1), (pulls[filled] ** 2).sum())
    chances = np.r_[pattern, chdtrc(max(1, levels - 1), ((trends @ pulls) ** 2).sum(axis=1))]
    return float(chances.min() * len(chances))


def _outside_worst_stretch(scores: np.ndarray, bins: np.ndarray) -> np.ndarray:
    misfits = (_pulls(scores, bins)[0] ** 2).sum(axis=1)[END_BINS:-END_BINS]
    width = min(len(misfits), round(SIGNAL_SHARE * (len(misfits) + 2 * END_BINS)))
    start = END_BINS + np.convolve(misfits, np.ones(width), "valid").argmax()
    return (bins < start) | (bins >= start + width)


def _between_lines(feature: np.ndarray, z: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Scores from each value's place among the quantiles at its z. Each quantile is a line through the `fitted`."""
    fitted = fitted & ~np.isnan(feature)
    if fitted.sum() < FEWEST_FOR_LINES:
        return _gaussian_scores(feature)
    basis = np.stack([np.ones(len(z)), (z - z[fitted].mean()) / (z[fitted].std() or 1)])
    values, own_basis, middle = feature[fitted], basis[:, fitted], len(LINE_LEVELS) // 2
    lines = np.zeros((len(LINE_LEVELS), 2))
    # Outwards from the median, each line starts from its neighbour.
    for number in sorted(range(len(lines)), key=lambda number: abs(number - middle)):
        inner = lines[number - np.sign(number - middle)]
        lines[number] = inner + _quantile_line(values - inner @ own_basis, own_basis, LINE_LEVELS[number])
    quantiles = lines @ basis
    quantiles.sort(axis=0)
    lower, events = (feature > quantiles[1:-1]).sum(axis=0), np.arange(len(z))
    low, high = quantiles[lower, events], quantiles[lower + 1, events]
    return _gaussian_scores(lower + (feature - low) / np.maximum(high - low, 1e-9 * (np.ptp(values) or 1)))


def _quantile_line(values: np.ndarray, basis: np.ndarray, level: float) -> np.ndarray:
    """Quantile regression (Koenker and Bassett 1978), in units in which the loss has a curvature near one."""
    low, centre, high = np.quantile(values, ndtr(level + np.array([-0.3, 0, 0.3])))
    share, unit = ndtr(level), high - low or 1
    scaled, steepness = (values - centre) / unit, 4 * np.exp(level**2 / 2) / len(values)

    def pinball(line: np.ndarray) -> tuple[float, np.ndarray]:
        residuals = scaled - line @ basis
        slopes = steepness * (share - (residuals < 0))
        return slopes @ residuals, -(basis @ slopes)

    noise = steepness * np.sqrt(len(values) * share * (1 - share))
    found = minimize(pinball, np.zeros(2), jac=True, method="BFGS", options={"gtol": 0.3 * noise, "maxiter": 30})
    return np.array([centre, 0]) + unit * found.x
