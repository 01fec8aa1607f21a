"""A window's classifier: the log of the ratio of signal to background, as a parabola in each feature's Gaussian score.

That covers a cluster, a tail and a shift, with so few parameters that some dozens of signal events can teach it. It
starts from a box, and then maximises the likelihood of the events' bins.
"""

import numpy as np
from scipy.optimize import minimize

from suite.weak.search.boxes import MARKS, SHARES, TOP
from suite.weak.search.windows import Window

# The signal's assumed width in z is its window's, divided by this.
SIGMAS_A_WINDOW = 3.2
# How firmly the parameters are held to the box: those of a feature that it restricts, and of any other.
LOOSE, FIRM = 0.01, 10.0
# The fit takes the events nearest to the box: this many times its share, and at least this share.
SURROUNDINGS, LEAST_SHARE = 30, 0.15
QUANTILE_SAMPLE, STEPS, LARGEST_LOG = 8000, 15, 30


def parabola_terms(scores: np.ndarray) -> np.ndarray:
    """[1 + 2 features, events]. A classifier is a weight for each term."""
    return np.vstack([np.ones_like(scores[:1]), scores, scores**2])


def fit_classifier(terms: np.ndarray, bins: np.ndarray, window: Window, box: np.ndarray) -> np.ndarray:
    start, volume = _like_box(box), np.prod(SHARES[box[1]] - SHARES[box[0]])
    logs = start.astype(np.float32) @ terms
    shares = np.clip([volume / 2, SURROUNDINGS * volume], [0.001, LEAST_SHARE], [0.25, 1])
    core, floor = np.quantile(logs[:QUANTILE_SAMPLE], 1 - shares)
    # Signal and background start about level in the box's core.
    start[0] = -core - 0.5

    totals = np.bincount(bins)
    offsets = np.arange(len(totals)) - (window.start + window.stop - 1) / 2
    peak = np.exp(-((SIGMAS_A_WINDOW * offsets / window.width) ** 2) / 2) + 1e-9
    near = np.flatnonzero(logs >= floor)
    # For each event, p(bin | signal) / p(bin).
    terms, gains = terms[:, near].astype(float), (peak / np.average(peak, weights=totals))[bins[near]]

    def ratios(weights: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(weights @ terms, LARGEST_LOG))

    stiffness = np.r_[LOOSE, np.tile(np.where(box[1] - box[0] < TOP, LOOSE, FIRM), 2)]
    # In these units the loss is about round, so a few steps reach its minimum.
    curvature = (terms * (1 - 1 / (1 + ratios(start))) ** 2) @ terms.T / 2 + np.diag(stiffness)
    units = np.linalg.inv(np.linalg.cholesky(curvature)).T

    def loss(position: np.ndarray) -> tuple[float, np.ndarray]:
        move = units @ position
        ratio = ratios(start + move)
        with_peak, without = 1 + ratio * gains, 1 + ratio
        slope = terms @ (1 / with_peak - 1 / without) + stiffness * move
        return stiffness @ move**2 / 2 - np.log(with_peak / without).sum(), units.T @ slope

    options = {"maxiter": STEPS, "ftol": 1e-3}
    return start + units @ minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options=options).x


def _like_box(box: np.ndarray) -> np.ndarray:
    """The classifier of a Gaussian signal that is a little wider than the box."""
    grid = np.arange(MARKS[0], MARKS[-1], 0.125)
    lows, highs = MARKS[box][:, :, None]
    density = np.exp(-(grid**2) / 2) * ((grid >= lows - 0.125) & (grid <= highs + 0.125))
    density /= density.sum(axis=1, keepdims=True)
    mean = density @ grid
    variance = np.minimum(1.5 * (density @ grid**2 - mean**2), 1)
    restricted = box[1] - box[0] < TOP
    return np.r_[0, restricted * mean / variance, restricted * (1 - 1 / variance) / 2]
