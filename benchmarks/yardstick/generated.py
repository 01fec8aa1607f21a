"""Generated features, each with one difficulty. They take the events' truth and return [events, features]."""

import numpy as np
from scipy.special import expit, ndtr


def long_tails(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Log-normal and Cauchy features, in units eight orders of magnitude apart."""
    hidden = rng.normal(size=(len(signal), 8))
    hidden[signal] = hidden[signal] * [0.7, 1, 1.4, 1, 0.6, 1, 1, 1] + [0.7, -0.6, 0, 0.5, 0, 0.4, 0, 0]
    hidden[:, 1] += 0.6 * hidden[:, 0]
    hidden[:, 3] += np.where(signal, 0.5, -0.5) * hidden[:, 2]
    return np.c_[np.exp(2.5 * hidden[:, :4]), np.tan(np.pi * (ndtr(hidden[:, 4:]) - 0.5))] * 10.0 ** np.arange(-3, 5)


def useless(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Five of sixty features differ: in their mean, their width or their correlation."""
    features = rng.normal(size=(len(signal), 60))
    features[signal, :3] = features[signal, :3] * [1, 1, 0.5] + [0.8, -0.6, 0]
    features[signal, 4] = 0.75 * features[signal, 3] + 0.66 * features[signal, 4]
    return features


def compact(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The signal is a small cloud in four of eight features."""
    features = rng.normal(size=(len(signal), 8))
    features[signal, :4] = features[signal, :4] * [0.3, 0.5, 0.7, 1] + [1.5, -1.2, 1, 0.8]
    features[:, :2] = np.exp(features[:, :2])
    return features


def sharp_edges(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Boxes, a window and stripes, as cuts and dead regions make them. Trees are at home here."""
    pool = rng.random((8 * len(signal), 10))
    box, window, stripes = (pool[:, 0] > 0.7) & (pool[:, 1] < 0.5), abs(pool[:, 2] - 0.4) < 0.08, pool[:, 3] // 0.2 % 2
    kinds = rng.random(len(pool)) < expit(3.75 * box + 3 * window + 2.25 * stripes - 2.25 * (pool[:, 4] > 0.85) - 3)
    features = np.empty((len(signal), 10))
    features[signal], features[~signal] = pool[kinds][: signal.sum()], pool[~kinds][: (~signal).sum()]
    return features


def several_processes(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each class is a mixture of three clouds, seen through counts, skewed values and values that can be missing."""
    fixed = np.random.default_rng(0)
    centres, mixing = 0.55 * fixed.normal(size=(6, 12)), np.eye(12) + 0.15 * fixed.normal(size=(6, 12, 12))
    process = rng.integers(3, size=len(signal)) + 3 * signal
    features = centres[process] + np.einsum("nij,nj->ni", mixing[process], rng.normal(size=(len(signal), 12)))
    features[:, :3], features[:, 3:6] = rng.poisson(np.exp(features[:, :3] / 2)), np.exp(features[:, 3:6])
    features[features[:, 0] == 0, 6:8] = np.nan
    return features
