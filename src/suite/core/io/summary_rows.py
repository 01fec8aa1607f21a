"""Rows that speak of a table and are not part of it: totals and means, remarks, and the header written again."""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.core.io.notes import note
from suite.core.io.numbers import mostly_numbers, readable_numbers

TOTAL = r"(?:grand |sub-?)?(?:totals?|totale|sums?|summe|gesamt|means?|averages?|avg|mittelwert|moyenne)"
STATISTIC = rf"(?:{TOTAL}|count|median|std|std ?dev|stdev|sd|var|min|max|minimum|maximum)"
LABEL_END = r"(?: \(.*\))?\.? ?:?"
OTHER_COMMENT_MARK = r"(?://|%|!|--)"
DISABLED = rf"{OTHER_COMMENT_MARK} ?[-+]?\d.*"
FOOTER_ROWS, FEWEST_ROWS = 10, 10
# Reading numbers out of text is slow, and a few columns are proof enough.
MOST_TEXT_COLUMNS = 6
# An unlabelled row is a summary if an ordinary one would come as close to the means or sums by less than this chance.
CHANCE = 1e-4


def without_summaries(
    chunks: Iterator[pd.DataFrame], header: list[str], source: object, decimal: str | None, by_value: bool
) -> Iterator[pd.DataFrame]:
    """`chunks` hold all columns. With `by_value`, the last rows need no label to be recognised."""
    totals = None
    for chunk, is_last in _marking_the_last(chunks):
        chunk = _without_labelled(_without_headers(chunk, header), source, is_last)
        if by_value and len(chunk):
            totals = totals or _Totals(chunk, decimal)
            chunk = _without(chunk, totals.summaries(chunk, is_last, source), source)
        yield chunk


def _marking_the_last(chunks: Iterator[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, bool]]:
    """The last one holds the whole footer."""
    held = next(chunks)
    for chunk in chunks:
        if len(chunk) > FOOTER_ROWS:
            yield held, False
            held = chunk
        elif len(chunk):
            held = pd.concat([held, chunk])
    yield held, True


def _without_headers(chunk: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Files that were joined end to end repeat the header, and with it any byte order mark."""
    repeats = chunk
    for position, name in enumerate(header[: chunk.shape[1]]):
        if name:
            cells = repeats[position]
            if cells.empty or pd.api.types.is_numeric_dtype(cells):
                return chunk
            repeats = repeats[cells.isin([name, f"\ufeff{name}", f'\ufeff"{name}"'])]
    return chunk.drop(repeats.index)


def _without_labelled(chunk: pd.DataFrame, source: object, is_last: bool) -> pd.DataFrame:
    first = next((cells for _, cells in chunk.items() if (cells.notna() & (cells != "")).any()), None)
    if first is None or pd.api.types.is_numeric_dtype(first):
        return chunk
    first = first.astype("string").fillna("")
    # A spreadsheet saves a remark with quotes and empty cells.
    if len(cells := chunk[first.str.match(f"(?:#|{OTHER_COMMENT_MARK}) ")].astype("string").fillna("")):
        remarks = cells.index[(cells != "").sum(axis="columns") == 1]
        chunk, first = chunk.drop(remarks), first.drop(remarks)
    labelled = first.str.fullmatch(f"(?:{STATISTIC}{LABEL_END}|{DISABLED})", case=False).to_numpy(bool)
    if not labelled.any():
        return chunk
    # pandas' quartiles, which are ordinary percentages anywhere but below its `min`.
    below_min = np.logical_or.accumulate((first == "min").to_numpy(bool))
    labelled = labelled | (below_min & first.isin(["25%", "50%", "75%"]).to_numpy(bool))
    others = first[~labelled & (first != "")]
    if len(others) >= labelled.sum() and mostly_numbers(others.head(1000)):
        return _without(chunk, list(chunk.index[labelled]), source)
    # Among words, "average" or "Max" can be a value.
    footer = first[np.logical_and.accumulate(labelled[::-1])[::-1]]
    is_footer = is_last and len(footer) == labelled.sum() < len(first) and footer.is_unique
    if is_footer and footer.str.fullmatch(f"(?:(?:{TOTAL}|median){LABEL_END})", case=False).any():
        return _without(chunk, list(footer.index), source)
    return chunk


def _without(chunk: pd.DataFrame, rows: list[int], source: object) -> pd.DataFrame:
    if not rows:
        return chunk
    shown = ", ".join(map(str, rows[:FOOTER_ROWS])) + ", ..." * (len(rows) > FOOTER_ROWS)
    note(f"{source}, row{'s' * (len(rows) > 1)} {shown}: left out, as a summary of other rows or a remark.")
    return chunk.drop(rows)


class _Totals:
    """Each column's running count, sum and sum of squares, about its first value."""

    def __init__(self, first: pd.DataFrame, decimal: str | None) -> None:
        self.decimal = decimal
        typed = [name for name in first if pd.api.types.is_numeric_dtype(first[name])]
        text = (name for name in first.columns[::-1] if name not in typed and self._holds_numbers(first[name]))
        self.columns = [*typed, *islice(text, MOST_TEXT_COLUMNS)]
        self.origin = np.nan_to_num(self._values(first.head(1))[:, 0])
        self.sums = np.zeros((3, len(self.columns)))

    @np.errstate(all="ignore")
    def summaries(self, chunk: pd.DataFrame, is_last: bool, source: object) -> list[int]:
        values = self._values(chunk)
        start = max(len(chunk) - FOOTER_ROWS, 0) if is_last else len(chunk)
        self._add(values[:, :start])
        found: list[int] = []
        for position in range(start, len(chunk)):
            if self._is_summary(values[:, position], values[:, : position - len(found)]):
                found.append(chunk.index[position])
            elif found:
                raise SuiteError(
                    f"{source}, row {found[0]}: it holds the means or sums of the rows above it. Remove it, and the "
                    "rows below it that are summaries too."
                )
            else:
                self._add(values[:, position, None])
        return found

    def _holds_numbers(self, cells: pd.Series) -> bool:
        return bool(np.isfinite(readable_numbers(cells.head(20), self.decimal)).mean() > 0.5)

    def _values(self, chunk: pd.DataFrame) -> np.ndarray:
        values = np.empty((len(self.columns), len(chunk)))
        for row, name in zip(values, self.columns, strict=True):
            row[:] = readable_numbers(chunk[name], self.decimal)
        return values

    def _add(self, values: np.ndarray) -> None:
        for sums, column, origin in zip(self.sums.T, values, self.origin, strict=True):
            known = column[np.isfinite(column)] - origin
            sums += len(known), known.sum(), np.square(known).sum()

    def _is_summary(self, row: np.ndarray, above: np.ndarray) -> bool:
        count, total, squares = self.sums
        mean, variance = self.origin + total / count, squares / count - (total / count) ** 2
        spread = np.sqrt(variance)
        telling = np.isfinite(row) & (count >= FEWEST_ROWS) & (spread > 0)
        if telling.sum() > 2 and (row[telling] == count[telling]).all():
            return True
        # Half of the last digit that is written, or the error of sums in float32.
        tolerance = np.array([_last_digit(value) / 2 for value in row]) + 1e-6 * (abs(row) + spread)
        statistics = np.array([mean, mean * count, spread, np.sqrt(variance * count / (count - 1))])
        agreeing = telling & (abs(statistics - row) <= tolerance).any(axis=0)
        # An index and a label need not be averaged with the rest. A measured value shows an event with filled gaps.
        if agreeing.sum() < max(telling.sum() - 2, telling.sum() // 2 + 1) or (row[telling & ~agreeing] % 1).any():
            return False
        # Where missing values were filled with the means, ordinary rows hold them too.
        twins = (abs(above[agreeing] - row[agreeing, None]) <= tolerance[agreeing, None]).all(axis=0)
        return np.minimum(tolerance / spread, 1)[agreeing].prod() < CHANCE and not twins.any()


def _last_digit(value: float) -> float:
    return 10.0 ** int(Decimal(str(value)).normalize().as_tuple().exponent) if math.isfinite(value) else 0
