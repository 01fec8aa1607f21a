"""Weighing several scores of the same events by the likelihood of their sum."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from suite.weak.trees.likelihoods import Likelihood

LARGEST_WEIGHT = 4


@dataclass(frozen=True)
class Sum:
    weights: np.ndarray  # [parts], none negative
    offset: float
    log_likelihood: float


def best_sum(logits: np.ndarray, likelihood: Likelihood) -> Sum:
    """`logits` is [parts, events]. With no parts, this is the best constant."""
    parts, events = logits.shape
    centres, start = logits.mean(axis=1), logit(likelihood.signal_share)
    terms = np.vstack([logits - centres[:, None], np.ones(events)])
    # The optimiser's tolerance is relative, and so should be to a gain.
    level = likelihood.at(np.full(events, start)).terms.sum()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        expansion = likelihood.at(weights @ terms)
        return level - expansion.terms.sum(), -terms @ expansion.gradient

    # At a constant logit, a faint signal's likelihood is all but flat, so the search starts from the parts' mean.
    mean = np.r_[np.ones(parts) / max(parts, 1), centres.mean() if parts else start]
    bounds = [(0, LARGEST_WEIGHT)] * parts + [(None, None)]
    found = minimize(loss, mean, jac=True, bounds=bounds, options={"ftol": 1e-5, "maxfun": 40})
    return Sum(found.x[:-1], float(found.x[-1] - found.x[:-1] @ centres), float(level - found.fun))
