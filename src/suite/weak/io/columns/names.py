"""Columns of names, such as categories and groups."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from suite.core.io.numbers import NO_VALUE, mostly_numbers

WHOLE_FLOAT = re.compile(r"-?\d+\.0")
JUDGED_CELLS = 1000


def name_of(cell: Any) -> str:
    """The same in every format: a column of whole numbers with a gap is often stored as floats."""
    name = unicodedata.normalize("NFC", cell.decode() if isinstance(cell, bytes) else str(cell)).strip()
    return name[:-2] if WHOLE_FLOAT.fullmatch(name) else name


def has_no_value(name: str) -> bool:
    return name.lower() in NO_VALUE


def holds_text(cells: pd.Series) -> bool:
    if not (pd.api.types.is_string_dtype(cells.dtype) or isinstance(cells.dtype, pd.CategoricalDtype)):
        return False
    filled = cells[cells.notna() & (cells != "")]
    return not mostly_numbers(filled.iloc[:: len(filled) // JUDGED_CELLS + 1])


def looked_up(cells: pd.Series, number_of: Callable[[Any], float], empty: float) -> np.ndarray:
    """Calls `number_of` once for each distinct cell."""
    positions, distinct = pd.factorize(cells)
    return np.array([*map(number_of, distinct.tolist()), empty])[positions]
