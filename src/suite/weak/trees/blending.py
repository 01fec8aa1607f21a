"""Weighing several scores of the same events by the likelihood of their sum."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from suite.weak.trees.likelihoods import Likelihood

LARGEST_WEIGHT = 4


def best_sum(scores: np.ndarray, likelihood: Likelihood) -> tuple[np.ndarray, float, float]:
    """From logits [parts, events] to their weights, none negative, an offset, and their gain over a constant."""
    centres = scores.mean(axis=1)
    terms = np.vstack([scores - centres[:, None], np.ones(scores.shape[1])])
    start = np.r_[np.zeros(len(scores)), logit(likelihood.signal_share)]
    level = likelihood.at(start @ terms).terms.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        expansion = likelihood.at(weights @ terms)
        return level - expansion.terms.sum(), -terms @ expansion.gradient

    # A constant logit is a saddle of a faint signal's likelihood, so the search starts from the parts' mean.
    mean = np.r_[np.full(len(scores), 1 / len(scores)), centres.mean()]
    bounds = [(0, LARGEST_WEIGHT)] * len(scores) + [(None, None)]
    found = minimize(loss, mean, jac=True, bounds=bounds, options={"ftol": 1e-5, "maxfun": 40})
    return found.x[:-1], float(found.x[-1] - found.x[:-1] @ centres), -float(found.fun)
