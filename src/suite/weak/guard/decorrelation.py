"""Replacing a feature by its Gaussian score among the background at the same z.

The background's quantiles are measured in slices of the signal-poor bins, and carried under the peak by a spline.
"""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from suite.weak.data.events import BinnedEvents
from suite.weak.guard.sidebands import poor_bins, sample_of
from suite.weak.preparation import VALUE_KNOTS, Z_KNOTS, Preparation

# The quantiles that are measured, as Gaussian scores, and the largest score that an event beyond them can get.
LEVELS, LARGEST_SCORE = np.linspace(-2.2, 2.2, 23), 3
TAIL_LEVELS = 4
MOST_SLICES, FEWEST_A_SLICE = 24, 30
SPLINE_KNOTS, STIFFNESSES = 41, np.logspace(0, 6, 13)
# In units of the feature's width. Without it, a sharp edge would turn the spline's smallest error into a signal.
SMEARING = 0.1


def fit_decorrelation(preparation: Preparation, events: BinnedEvents, z: Tensor, left_out: set[int]) -> None:
    """The features that are `left_out` keep their tables of zeros."""
    low, high = np.quantile(z[sample_of(len(z))].double(), [0.002, 0.998])
    preparation.z_axis.copy_(torch.tensor([(low + high) / 2, (high - low) / 2 or 1]))
    poor = poor_bins(events)
    rows = poor[events.bins].nonzero()[:, 0]
    rows = rows[sample_of(len(rows))]
    # No slice may reach across the peak.
    stretches = (~poor).cumsum(dim=0)[events.bins[rows]].numpy()
    places = ((z[rows] - preparation.z_axis[0]) / preparation.z_axis[1]).double().numpy()
    features = events.features[rows].T
    if preparation.ranks is not None:
        features[preparation.ranked] = preparation.ranks(features[preparation.ranked])
    for position, feature in enumerate(preparation.decorrelated):
        if feature in left_out:
            continue
        column = features[feature]
        known = ~column.isnan().numpy()
        values, weights = column.double().numpy()[known], events.weights[rows].double().numpy()[known]
        below, centre, above = np.quantile(values, [0.16, 0.5, 0.84])
        width = (above - below) / 2
        smeared = values + SMEARING * width * np.random.default_rng(feature).normal(size=len(values))
        quantiles = _quantile_curves(smeared, weights, places[known], stretches[known])
        quantiles = np.sort(quantiles, axis=1) + 1e-6 * width * np.arange(len(LEVELS))
        reach = np.arcsinh(3 * np.abs(quantiles - centre).max() / width)
        knots = centre + width * np.sinh(reach * np.linspace(-1, 1, VALUE_KNOTS))
        preparation.value_axes[:, position, 0] = torch.tensor([centre, width, reach])
        preparation.tables[position, 0] = torch.from_numpy(np.stack([_scores(knots, row) for row in quantiles]))


def _quantile_curves(values: np.ndarray, weights: np.ndarray, places: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """[Z_KNOTS, LEVELS], for places along z in -1..1."""
    slices = [rows for rows in _slices(places, stretches) if weights[rows].sum() > 0]
    measured = np.stack([_weighted_quantiles(values[rows], weights[rows]) for rows in slices])
    if len(slices) < 3:
        return np.tile(measured.mean(axis=0), (Z_KNOTS, 1))
    precision = np.array([weights[rows].sum() ** 2 / (weights[rows] ** 2).sum() for rows in slices])
    precision /= precision.mean()
    basis = _hats(np.array([places[rows].mean() for rows in slices]))
    bending = np.diff(np.eye(SPLINE_KNOTS), 2, axis=0)

    def fit(stiffness: float) -> tuple[float, np.ndarray]:
        """Whittaker's smoother, and its error on slices that are left out in turn."""
        weighted = basis.T * precision
        smoother = np.linalg.pinv(weighted @ basis + stiffness * bending.T @ bending) @ weighted
        leverage = np.einsum("ij,ji->i", basis, smoother)
        misses = abs(measured - basis @ smoother @ measured) / (1 - leverage).clip(min=1e-6)[:, None]
        return float(precision @ misses @ np.exp(-(LEVELS**2) / 2)), smoother @ measured

    _, at_knots = min(map(fit, STIFFNESSES), key=lambda fitted: fitted[0])
    return _hats(np.linspace(-1, 1, Z_KNOTS)) @ at_knots


def _slices(places: np.ndarray, stretches: np.ndarray) -> list[np.ndarray]:
    wanted, slices = np.clip(len(places) // (2 * FEWEST_A_SLICE), 3, MOST_SLICES), []
    for stretch in np.unique(stretches):
        (rows,) = np.nonzero(stretches == stretch)
        # A short sideband needs several slices too, or it would give the spline no slope.
        count = max(1, min(4, len(rows) // FEWEST_A_SLICE), round(wanted * len(rows) / len(places)))
        slices += np.array_split(rows[places[rows].argsort(kind="stable")], count)
    return slices


def _weighted_quantiles(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """NumPy's own takes no negative weights."""
    order = values.argsort()
    below = np.maximum.accumulate(weights[order].cumsum() - weights[order] / 2)
    return np.interp(ndtr(LEVELS) * weights.sum(), below, values[order])


def _hats(places: np.ndarray) -> np.ndarray:
    """[places, SPLINE_KNOTS]: the weights of linear interpolation."""
    knots = (places.clip(-1, 1) + 1) / 2 * (SPLINE_KNOTS - 1)
    return (1 - abs(knots[:, None] - np.arange(SPLINE_KNOTS))).clip(min=0)


def _scores(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Beyond the measured quantiles, the score keeps the slope of the outermost few."""
    steps = (LARGEST_SCORE - LEVELS[-1]) / (LEVELS[TAIL_LEVELS] - LEVELS[0])
    first, *_, last = steps * (quantiles[TAIL_LEVELS:] - quantiles[:-TAIL_LEVELS])
    extended = np.r_[quantiles[0] - first, quantiles, quantiles[-1] + last]
    return np.interp(values, extended, np.r_[-LARGEST_SCORE, LEVELS, LARGEST_SCORE])
