"""Cuts on out-of-fold scores: the fit of what passes each, and the choice of the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtri
from scipy.stats import rankdata

from suite.weak.spectrum.fit import PeakFit

KEPT_SHARES = (0.7, 0.5, 0.3, 0.15, 0.05, 0.015, 0.005)
FEWEST_PASSING = 100
# A cut that is expected to lose more of the signal than this share is of no use, and is not fitted.
MOST_LOST = 0.8
# Why a cut's yield cannot be used.
POOR_FIT, SCULPTED = "poor fit", "sculpted"


@dataclass(frozen=True)
class Cut:
    """Events pass with a score of `score` or more."""

    score: float
    kept: float  # the share of the events
    expected_significance: float  # S / sqrt(S + B) under the peak, without this cut's fit
    fit: PeakFit
    doubt: str = ""


def score_keeping(scores: np.ndarray, share: float) -> float:
    """The shortest decimal that keeps about this share of the events, so that the printed cut is the applied one."""
    low, wanted, high = np.quantile(scores, [1 - 1.01 * share, 1 - share, 1 - 0.99 * share], method="higher")
    return next(cut for digits in count(1) if low <= (cut := float(f"{wanted:.{digits}g}")) <= high)


def signal_probabilities(fit: PeakFit, z: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each event's chance of being signal, given its score alone: a smooth curve of two numbers, fitted to all events.

    The largest of several fitted significances is a lucky one. This curve cannot follow the luck of any one cut.
    """
    steps, densities = fit.curves
    shapes = np.array([densities[0], densities[1:].sum(axis=0)])
    shapes /= np.trapezoid(shapes, steps)[:, None]
    signal, background = (np.interp(z, steps, shape / shapes.sum(axis=0).clip(min=1e-300)) for shape in shapes)
    terms = np.array([np.ones(len(z)), ndtri(rankdata(scores) / (len(z) + 1))])

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        chances = expit(line @ terms)
        # The floor keeps an event of negative weight from pulling its own likelihood to zero.
        likelihoods = chances * signal + (1 - chances) * background + 1e-3
        slopes = weights * (signal - background) * chances * (1 - chances) / likelihoods
        return -weights @ np.log(likelihoods) / scale, -terms @ slopes / scale

    scale = weights @ weights / weights.sum()
    purity = np.clip(fit.yields().purity.value, 1e-4, 1 - 1e-4)
    line = minimize(loss, [np.log(purity / (1 - purity)), 0.5], jac=True, bounds=[(-60, 60), (0, 20)]).x
    return expit(line @ terms)


def expected_significances(fit: PeakFit, z: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> dict[float, float]:
    """For no cut, which is a score of 0, and for each that is worth fitting."""
    signal = weights * signal_probabilities(fit, z, weights, scores)
    under = fit.yields(*fit.window)
    found: dict[float, float] = {}
    for cut in (0.0, *(score_keeping(scores, share) for share in KEPT_SHARES)):
        passing = scores >= cut
        efficiency = signal @ passing / signal.sum()
        if cut and (passing.all() or passing.sum() < FEWEST_PASSING or efficiency < 1 - MOST_LOST):
            continue
        background = under.background.value * ((weights - signal) @ passing) / (weights - signal).sum()
        events = under.signal.value * efficiency + max(background, 0)
        found[cut] = float(under.signal.value * efficiency / np.sqrt(events))
    return found


def scan_cuts(fit: PeakFit, z: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> list[Cut]:
    """The first is no cut. The events are those of `fit`."""
    cuts = []
    for score, significance in expected_significances(fit, z, weights, scores).items():
        passing = scores >= score
        if after := fit.after_cut(z[passing], weights[passing]) if score else fit:
            cuts.append(Cut(score, float(passing.mean()), significance, after))
    return cuts


def judged(cuts: Sequence[Cut], least_p_value: float, sculpted: bool) -> list[Cut]:
    """`sculpted` is what the sidebands show. One cut that leaves more signal than there was shows it for all, too."""
    whole, *others = cuts
    before, after = whole.fit.yields().signal, (cut.fit.yields().signal for cut in others)
    if sculpted or any(left.value - before.value > 3 * np.hypot(left.error, before.error) for left in after):
        return [whole, *(replace(cut, doubt=SCULPTED) for cut in others)]
    return [whole, *(replace(cut, doubt=POOR_FIT) if cut.fit.best.p_value < least_p_value else cut for cut in others)]


def best_cut(cuts: Sequence[Cut]) -> Cut:
    return max((cut for cut in cuts if not cut.doubt), key=lambda cut: cut.expected_significance)
