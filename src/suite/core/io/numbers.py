"""Numbers in a table's cells: 0.5, 0,5, 50%, 1,234.5 or 1.234,5. A cell that could mean two of them is refused."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from suite.core.errors import SuiteError

# What spreadsheets, R, pandas and databases write where there is no value.
NO_VALUE = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-"]
WORDS = {"true": "1", "false": "0"}
SPACES = "[ '\u00a0\u202f\u2009\u2019]"


def _grammar(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}})+)"
    return rf"[+-]?(?:(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)"


GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that the cells which can be read in one way only agree on. None if that leaves 1.234 open."""
    marks = set()
    for cell in cells:
        fitting = [mark for mark, grammar in GRAMMARS.items() if re.fullmatch(grammar, cell.lower().rstrip("% "))]
        if len(fitting) == 1:
            marks.add(fitting[0])
        elif len(fitting) == 2 and "," in cell:
            marks.add("open")
    if len(certain := marks - {"open"}) == 1:
        return certain.pop()
    # Semicolons come from the places where a point groups thousands.
    return None if marks or separator == ";" else "."


def numbers(cells: pd.Series, source: object, decimal: str | None = ".") -> np.ndarray:
    """A column, indexed by row numbers, as float64 with NaN where there is no value."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan)
    if decimal and not np.isnan(plain := _read(cells.astype("string").fillna(""), decimal)).any():
        return plain
    text, percent, empty = _tidied(cells)
    values, other = _readings(text, empty, decimal)
    if decimal is None and (open_cells := np.isfinite(values) & np.isfinite(other) & (values != other)).any():
        raise _refusal(
            cells, open_cells, source, "could hold a decimal or a thousands mark. Write it without the latter"
        )
    values = np.where(np.isnan(values), other, values)
    if (unread := np.isnan(values) & ~empty).any():
        raise _refusal(cells, unread, source, "is not a number")
    return np.where(percent, values / 100, values)


def readable_numbers(cells: pd.Series, decimal: str | None) -> np.ndarray:
    """The plainly written numbers, with NaN for all else."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan)
    text = cells.astype("string").fillna("").str.lower()
    values, other = _readings(text, (text == "").to_numpy(bool), decimal)
    return np.where(np.isnan(values), other, values)


def mostly_numbers(cells: pd.Series) -> bool:
    """A column of numbers with a typing error counts, so that the error is reported and the column not passed over."""
    if pd.api.types.is_numeric_dtype(cells):
        return True
    text, _, empty = _tidied(cells)
    unread = np.isnan(_read(text, ".")) & np.isnan(_read(text, ",")) & ~empty
    return 2 * unread.sum() <= (~empty).sum()


def is_plain_number(cells: pd.Series) -> pd.Series:
    return cells.str.lower().str.fullmatch("|".join(GRAMMARS.values()), na=False)


def _tidied(cells: pd.Series) -> tuple[pd.Series, np.ndarray, np.ndarray]:
    """The bare text, and which cells hold a percentage and no value."""
    text = cells.astype("string").fillna("").str.strip().str.lower().str.replace("\u2212", "-").replace(WORDS)
    percent, empty = text.str.endswith("%").to_numpy(bool), text.isin(NO_VALUE).to_numpy(bool)
    return text.str.rstrip("% \u00a0\u202f").str.replace(rf"(\d){SPACES}(\d\d\d)", r"\1\2", regex=True), percent, empty


def _readings(text: pd.Series, empty: np.ndarray, decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """With the table's decimal mark, and where that leaves doubt, with the other."""
    values = _read(text, decimal or ".")
    settled = decimal is not None and (empty | ~np.isnan(values)).all()
    return values, values if settled else _read(text, "." if decimal == "," else ",")


def _read(text: pd.Series, mark: str) -> np.ndarray:
    plain = text.where(text.str.fullmatch(GRAMMARS[mark])).str.replace("," if mark == "." else ".", "", regex=False)
    return plain.str.replace(",", ".").astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)


def _refusal(cells: pd.Series, wrong: np.ndarray, source: object, cause: str) -> SuiteError:
    first = int(wrong.argmax())
    return SuiteError(f"{source}, row {cells.index[first]}, column '{cells.name}': '{cells.iloc[first]}' {cause}.")
