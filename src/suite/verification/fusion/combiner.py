"""Weighing the views by how well their out-of-fold distances predict the labels."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

RIDGE, LASSO = 0.3, 1.5
# A few pairs overstate which candidate is best, so their evidence counts half.
TEMPERING = 0.5
SMALLEST_WEIGHT = 0.02


def weigh(squared_distances: np.ndarray, same: np.ndarray) -> np.ndarray:
    """[pairs, views] -> weights that sum to one.

    The candidates are each view alone and all of them together, averaged by their likelihood. So a few labels fall
    back on the best single views, and many can show that a mixture is better.
    """
    views = squared_distances.shape[1]
    spreads = squared_distances.std(axis=0) + 1e-6
    closeness = (squared_distances.mean(axis=0) - squared_distances) / spreads
    candidates = [*np.eye(views, dtype=bool), np.ones(views, dtype=bool)]
    slopes, losses = np.zeros((len(candidates), views)), np.zeros(len(candidates))
    for number, used in enumerate(candidates):
        slopes[number, used], loss = rising_logistic_fit(closeness[:, used], same)
        # Akaike's charge for each view that it uses.
        losses[number] = loss + max(int(np.count_nonzero(slopes[number])), 1)
    weights = softmax(-TEMPERING * losses) @ slopes / spreads
    if not weights.any():
        return np.full(views, 1 / views)
    weights[weights * spreads < SMALLEST_WEIGHT * (weights @ spreads)] = 0
    return weights / weights.sum()


def rising_logistic_fit(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Logistic regression with no negative slope, as a distance needs: the slopes, and their log-loss."""
    signs = np.where(labels, 1, -1)

    def margins(parameters: np.ndarray) -> np.ndarray:
        return signs * (features @ parameters[1:] + parameters[0])

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, pull = parameters[1:], -signs * expit(-margins(parameters))
        loss = -log_expit(margins(parameters)).sum() + RIDGE * slopes @ slopes / 2 + LASSO * slopes.sum()
        return loss, np.append(pull.sum(), pull @ features + RIDGE * slopes + LASSO)

    bounds = [(None, None), *[(0, None)] * features.shape[1]]
    best = minimize(objective, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return best[1:], float(-log_expit(margins(best)).sum())
