"""Fitting the threshold and the probability, on distances whose labels the method was not trained on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from suite.core.errors import SuiteError
from suite.verification.calibration import Calibration
from suite.verification.scored_pairs import ScoredPairs
from suite.verification.threshold import choose_threshold

MOST_NEGATIVES = 20_000
# The logarithm of a slope, in log-odds per standard deviation of the distances.
LOG_SLOPE_BOUNDS = (-5.0, 4.0)


@dataclass(frozen=True)
class Evidence:
    positive_share: float | None  # None takes that of the labelled pairs
    labeled: ScoredPairs | None = None
    unlabeled: np.ndarray | None = None  # only if `positive_share` was declared for them, and they are enough
    # With no labelled pair: the unlabelled pairs' images with their partners swapped, and whether the identities
    # are so few that a fair share of those match.
    swapped: np.ndarray | None = None
    few_identities: bool = False

    def collapsed(self) -> bool:
        return bool(np.ptp(self._decisive()[0]) == 0)

    def threshold(self) -> float:
        if self.collapsed():
            raise SuiteError("The embedding has collapsed: all pairs have the same distance.")
        return choose_threshold(*self._decisive(), self.positive_share)

    def calibration(self) -> Calibration:
        threshold, share = self.threshold(), self.positive_share
        if self.labeled is None:
            assert self.unlabeled is not None and self.swapped is not None and share is not None
            slopes = _slopes_without_labels(
                threshold - self.unlabeled, threshold - self.swapped, share, self.few_identities
            )
            return Calibration(threshold, *slopes, share, [])
        distances, same = self._labeled()
        share = float(same.mean()) if share is None else share
        negatives = np.sort(distances[~same][:MOST_NEGATIVES]).tolist()
        return Calibration(threshold, *_slopes_from_labels(threshold - distances, same, share), share, negatives)

    def _decisive(self) -> tuple[np.ndarray, np.ndarray | None]:
        return (self.unlabeled, None) if self.unlabeled is not None else self._labeled()

    def _labeled(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.labeled is not None
        return self.labeled.distances.numpy(), self.labeled.same.numpy()


def _slopes_from_labels(margins: np.ndarray, same: np.ndarray, share: float) -> tuple[float, float]:
    """Logistic regression, with the pairs weighted to `share`.

    As in Platt scaling, each kind counts one imagined pair of the other, so that a few pairs without an error do not
    give certainty.
    """
    counts = np.where(same, same.sum(), (~same).sum())
    weights = len(same) * np.where(same, share, 1 - share) / counts
    doubt = 1 / (counts + 2)

    def loss(log_odds: np.ndarray, _: np.ndarray) -> float:
        of_truth = np.where(same, log_odds, -log_odds)
        return -weights @ ((1 - doubt) * log_expit(of_truth) + doubt * log_expit(-of_truth))

    return _fit_slopes(margins, loss, [])


def _slopes_without_labels(
    paired: np.ndarray, swapped: np.ndarray, share: float, few_identities: bool
) -> tuple[float, float]:
    """Two mixtures of the same two kinds: `share` of the paired match, and a smaller share of the swapped.

    The probability of a match then fixes how likely a distance is to come from either mixture, which is observed.
    """
    is_swapped = np.arange(len(paired) + len(swapped)) >= len(paired)

    def loss(log_odds: np.ndarray, others: np.ndarray) -> float:
        match, by_chance = expit(log_odds), others[0]
        ratio = match * by_chance / share + (1 - match) * (1 - by_chance) / (1 - share) + 1e-12
        return -np.log(np.where(is_swapped, ratio, 1) / (1 + ratio)).sum()

    return _fit_slopes(np.concatenate([paired, swapped]), loss, [(0.0, share / 2 if few_identities else share / 50)])


def _fit_slopes(
    margins: np.ndarray, loss: Callable[[np.ndarray, np.ndarray], float], other_bounds: list[tuple[float, float]]
) -> tuple[float, float]:
    """The near and far slopes that minimise `loss(log-odds, further parameters)`."""
    scale = max(float(margins.std()), 1e-12)
    standard = margins.astype(np.float64) / scale

    def objective(parameters: np.ndarray) -> float:
        near, far = parameters[:2]
        # The last term is a prior under which few pairs give one slope.
        return loss(standard * np.exp(np.where(standard > 0, near, far)), parameters[2:]) + (near - far) ** 2

    start = [0.5, 0.5, *(sum(bounds) / 2 for bounds in other_bounds)]
    near, far = np.exp(minimize(objective, start, bounds=[LOG_SLOPE_BOUNDS] * 2 + other_bounds).x[:2]) / scale
    return float(near), float(far)
