"""Columns of names, such as categories and groups."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from suite.core.io.numbers import NO_VALUE, mostly_numbers

# A column of whole numbers with a gap is often stored as floats, and one of days as their midnights.
PADDED = re.compile(r"(-?\d+)\.0|(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?")
JUDGED_CELLS = 1000
# Among so few values, a word in this many of the judged cells is a category, as "4+" is, and no typing error.
FEW_VALUES, COMMON_CELLS = 30, 10


def name_of(cell: Any) -> str:
    """The same in every format."""
    name = unicodedata.normalize("NFC", cell.decode() if isinstance(cell, bytes) else str(cell)).strip()
    return padded[1] or padded[2] if (padded := PADDED.fullmatch(name)) else name


def has_no_value(name: str) -> bool:
    return name.lower() in NO_VALUE


def holds_text(cells: pd.Series) -> bool:
    if not (pd.api.types.is_string_dtype(cells.dtype) or isinstance(cells.dtype, pd.CategoricalDtype)):
        return False
    filled = cells[cells.notna() & (cells != "")]
    judged = filled.iloc[:: len(filled) // JUDGED_CELLS + 1]
    counts = judged.astype(str).value_counts()
    common = counts.index[counts >= COMMON_CELLS] if len(counts) <= FEW_VALUES else []
    words = (pd.Series([value]) for value in common if not value.isdecimal())
    return not (mostly_numbers(judged) and all(map(mostly_numbers, words)))


def looked_up(cells: pd.Series, number_of: Callable[[Any], float], empty: float) -> np.ndarray:
    """Calls `number_of` once for each distinct cell."""
    positions, distinct = pd.factorize(cells)
    return np.array([*map(number_of, distinct.tolist()), empty])[positions]
