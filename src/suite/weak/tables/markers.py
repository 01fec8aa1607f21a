"""Markers of missing values that the user has not named. Taken as numbers, they would flatten a column's scale."""

from collections.abc import Mapping

import numpy as np

from suite.core.errors import SuiteError

USUAL_MARKERS = (-99, -999, -9999, -99999, -999999)
SAMPLE = 200_000


def refuse_undeclared_markers(columns: Mapping[str, np.ndarray]) -> None:
    """The rows are in random order."""
    for name, values in columns.items():
        distinct, counts = np.unique(values[:SAMPLE], return_counts=True)
        if len(distinct) > 1 and distinct[0] in USUAL_MARKERS and counts[0] > 1 and distinct[1] > distinct[0] / 2:
            raise SuiteError(
                f"The column '{name}' holds {distinct[0]:g} in {counts[0] / counts.sum():.1%} of the events, far from "
                f"its other values. If that means missing, add data.missing={distinct[0]:g}. If it is a value, give "
                "data.missing a number that does not occur."
            )
