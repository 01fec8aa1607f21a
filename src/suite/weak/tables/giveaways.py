"""Columns that give the label away. A classifier would learn the bookkeeping of the samples, and no physics."""

import numpy as np

SAMPLE = 200_000
# No measured quantity separates two processes this well by itself.
BALANCED_ACCURACY = 0.99
FEWEST_A_CLASS = 20


def giveaway(values: np.ndarray, labels: np.ndarray) -> str | None:
    """The reason to distrust a column, if there is one."""
    rows = np.random.default_rng(0).choice(len(values), min(len(values), SAMPLE), replace=False)
    values, labels = values[rows], labels[rows]
    if min(labels.sum(), (~labels).sum()) < FEWEST_A_CLASS:
        return None
    if (accuracy := _neighbour_accuracy(values, labels)) >= BALANCED_ACCURACY:
        return f"alone tells the label of {accuracy:.0%} of the events"
    # Samples are numbered in ranges that overlap in part, so an id gives away less, but never anything true.
    whole = np.array_equal(values, values.round())
    if whole and all(len(np.unique(values[side])) > 0.9 * side.sum() for side in (labels, ~labels)):
        return "looks like an id, with another whole number for nearly every event"
    return None


def _neighbour_accuracy(values: np.ndarray, labels: np.ndarray) -> float:
    """Half of the events are given the commoner class of the nearest value in the other half."""
    values = np.nan_to_num(values.astype(np.float64), nan=-1e300)
    known, groups = np.unique(values[::2], return_inverse=True)
    votes = np.bincount(groups, np.where(labels[::2], 1 / labels.sum(), -1 / (~labels).sum()))
    right = (votes[np.searchsorted((known[1:] + known[:-1]) / 2, values[1::2])] > 0) == labels[1::2]
    return float(right[labels[1::2]].mean() + right[~labels[1::2]].mean()) / 2
