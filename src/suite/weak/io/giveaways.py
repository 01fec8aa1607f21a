"""Columns that give the label away. A classifier would learn the bookkeeping of the samples, and no physics."""

import re

import numpy as np

from suite.core.errors import SuiteError
from suite.weak.io.reading import Rows

SAMPLE = 200_000
# No measured quantity separates two processes this well by itself, and a count hardly as well as the second.
BALANCED_ACCURACY, WHOLE_NUMBER_ACCURACY = 0.99, 0.9
FEWEST_A_CLASS = 20
# Beyond this, float32 merges neighbouring whole numbers.
LARGEST_COUNT = 2**24
BOOKKEEPING = re.compile(r"(event|evt|run|lumi|luminosity|entry|index|row|ds|sample)_?(id|number|num|no|nr|block)?|id")


def refuse_giveaways(rows: Rows) -> None:
    assert rows.labels is not None
    reasons = {
        name: _giveaway(name, values, rows.labels)
        for name, values in zip(rows.feature_names, rows.features.T, strict=True)
    }
    if any(reasons.values()):
        found = "; ".join(f"'{name}' {reason}" for name, reason in reasons.items() if reason)
        others = ",".join(name for name, reason in reasons.items() if not reason)
        raise SuiteError(
            f"Some columns give the label away: {found}. List the features that you mean, as in "
            f"'data.features=[{others}]'. A listed column is taken as it is."
        )


def _giveaway(name: str, values: np.ndarray, labels: np.ndarray) -> str | None:
    """The reason to distrust a column, if there is one."""
    rows = np.random.default_rng(0).choice(len(values), min(len(values), SAMPLE), replace=False)
    values, labels = values[rows], labels[rows]
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    whole = np.array_equal(known, known.round())
    accuracy = _neighbour_accuracy(values, labels) if min(labels.sum(), (~labels).sum()) >= FEWEST_A_CLASS else 0
    if accuracy >= (WHOLE_NUMBER_ACCURACY if whole else BALANCED_ACCURACY):
        return f"alone tells the label of {accuracy:.0%} of the events"
    # Samples are numbered in ranges that overlap in part, so an id gives away less, but never anything true.
    distinct = len(np.unique(known))
    numbered = distinct > max(100, len(known) / 10) or abs(known).max() > LARGEST_COUNT
    if whole and distinct > 1 and (numbered or BOOKKEEPING.fullmatch(name.lower())):
        return "looks like an id or a run number"
    return None


def _neighbour_accuracy(values: np.ndarray, labels: np.ndarray) -> float:
    """Half of the events are given the commoner class of the nearest value in the other half."""
    values = np.nan_to_num(values.astype(np.float64), nan=-1e300)
    known, groups = np.unique(values[::2], return_inverse=True)
    votes = np.bincount(groups, np.where(labels[::2], 1 / labels.sum(), -1 / (~labels).sum()))
    right = (votes[np.searchsorted((known[1:] + known[:-1]) / 2, values[1::2])] > 0) == labels[1::2]
    return float(right[labels[1::2]].mean() + right[~labels[1::2]].mean()) / 2
