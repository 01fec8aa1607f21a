"""Markers of missing values. Taken as numbers, they would flatten a column's scale, or outweigh a bin."""

from collections.abc import Mapping

import numpy as np

from suite.core.errors import SuiteError

USUAL_MARKERS = np.array([-99, -99.9, -999, -999.9, -9999, -99999, -999999, 999, 9999, 99999, 999999], np.float32)


def without_marker(values: np.ndarray, marker: float | None) -> np.ndarray:
    """NaN in place of the marker and of infinities."""
    # In float32, where -99.9 is the same number in every format.
    with np.errstate(over="ignore"):
        marked = values.astype(np.float32, copy=False) == (np.nan if marker is None else marker)
    return np.where(np.isinf(values) | marked, np.nan, values)


def refuse_undeclared_markers(columns: Mapping[str, np.ndarray]) -> None:
    """A usual marker counts as one if it is a column's most extreme value, and no other comes half as far."""
    for name, values in columns.items():
        for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
            if abs(end) > USUAL_MARKERS.max() or np.float32(end) not in USUAL_MARKERS:
                continue
            marked = int((values == end).sum())
            if marked == (values / end >= 0.5).sum() < (~np.isnan(values)).sum():
                raise SuiteError(
                    f"The column '{name}' holds {end:g} in {100 * marked / len(values):.3g}% of the events, far from "
                    f"its other values. If that means missing, add data.missing={end:g}. If it is a value, give "
                    "data.missing a number that does not occur."
                )
