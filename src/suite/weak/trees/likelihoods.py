"""What known fractions say of the events' logits: of each event's by itself, or of a whole group's together."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

# The information of an event is tabulated at these logits, and no logit is taken to lie beyond them.
REACH, STEPS_A_UNIT = 16, 16
# However large a group is, its fraction counts as no more precise than that of this many events.
LARGEST_GROUP = 1000


@dataclass(frozen=True)
class Expansion:
    """A log-likelihood to second order in the logits."""

    terms: np.ndarray  # [units]
    gradient: np.ndarray  # [events]
    information: np.ndarray  # [events], Fisher's, which unlike the curvature is never negative


@dataclass(frozen=True)
class MixtureLikelihood:
    """Of each event's bin: s p(k|signal) + (1 - s) p(k|background). Within a class, all bins must look alike."""

    signal_share: float
    weights: np.ndarray  # [events], which sum to their effective number
    signal: np.ndarray  # [events], p(k|signal) / p(k)
    background: np.ndarray  # [events]
    information: np.ndarray  # at each tabulated logit
    groups = None

    @classmethod
    def of(
        cls, bins: np.ndarray, weights: np.ndarray, fractions: np.ndarray, shares: np.ndarray
    ) -> "MixtureLikelihood":
        """`fractions`, strictly inside 0..1, and `shares` are [bins]."""
        mean = float(shares @ fractions)
        signal, background = fractions / mean, (1 - fractions) / (1 - mean)
        scores = expit(np.linspace(-REACH, REACH, 2 * REACH * STEPS_A_UNIT + 1))[:, None]
        slopes = scores * (1 - scores) * (signal - background)
        information = slopes**2 / (scores * signal + (1 - scores) * background) @ shares
        weights = weights * (weights.sum(dtype=float) / np.square(weights).sum(dtype=float))
        return cls(mean, *(part.astype(np.float32) for part in (weights, signal[bins], background[bins], information)))

    def at(self, logits: np.ndarray) -> Expansion:
        logits = logits.clip(-REACH, REACH)
        odds = np.exp(logits)
        signal, total = odds * self.signal, 1 + odds
        mixture = signal + self.background
        information = self.information.take(((logits + REACH) * STEPS_A_UNIT + 0.5).astype(np.intp))
        return Expansion(
            self.weights * np.log(mixture / total),
            self.weights * (signal / mixture - odds / total),
            abs(self.weights) * information,
        )


class CountLikelihood:
    """Of each group's fraction, as a binomial around its mean score. Groups may differ in any feature."""

    def __init__(self, groups: np.ndarray, weights: np.ndarray, fractions: np.ndarray, errors: np.ndarray) -> None:
        totals = np.bincount(groups, weights, len(fractions))
        # In a part of the events, a group may be empty, or its weights may cancel.
        known = totals > 0
        self.groups = groups
        self.weights = weights
        self.errors = errors
        self.fractions = fractions
        self.shares = weights * known[groups] / np.where(known, totals, 1)[groups]
        self.signal_share = float((totals.clip(min=0) @ fractions / totals[known].sum()).clip(1e-6, 1 - 1e-6))
        stated = errors**2 / (self.signal_share * (1 - self.signal_share))
        self.sizes = known / (np.bincount(groups, self.shares**2, len(fractions)) + 1 / LARGEST_GROUP + stated)

    def of_events(self, rows: np.ndarray) -> "CountLikelihood":
        return CountLikelihood(self.groups[rows], self.weights[rows], self.fractions, self.errors)

    def at(self, logits: np.ndarray) -> Expansion:
        scores = expit(logits.clip(-REACH, REACH))
        means = np.bincount(self.groups, self.shares * scores, len(self.sizes)).clip(1e-7, 1 - 1e-7)
        slopes, precisions = self.shares * scores * (1 - scores), self.sizes / (means * (1 - means))
        return Expansion(
            self.sizes * (self.fractions * np.log(means) + (1 - self.fractions) * np.log1p(-means)),
            slopes * (precisions * (self.fractions - means))[self.groups],
            slopes**2 * precisions[self.groups],
        )


# A sum over independent units: the `groups` of the events where it has any, and else the events.
Likelihood = MixtureLikelihood | CountLikelihood
