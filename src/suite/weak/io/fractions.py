"""A table of each bin's or group's signal fraction, or of its fitted signal and background yields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.core.io.numbers import mostly_numbers, numbers
from suite.core.io.tables import find_layout, match_columns, read_table, require_columns
from suite.weak.io.columns.names import name_of

# Edges agree if they differ by less than this share of the narrowest bin, as after rounding for print.
EDGE_TOLERANCE = 0.01
VALUES = ["fraction", "signal", "background"]
# The words in a further column's name that say what it holds.
NO_YIELD = re.compile(
    r"\b(err(ors?)?|unc(ert(ainty|ainties)?)?|sigma|std|stat|syst?|[de](sig(nal)?|background|bkg)|chi|chisq|ndo?f|nll"
    r"|pull|pvalue|status|bin|index|unnamed|cent(er|re)|mid|mean|width|frac(tion)?|purity|ratio|rate|significance"
    r"|s (over )?(sqrt )?(s )?b|snr|eff(iciency)?|total|sum|entries|observed|notes?|comments?)\b"
    r"|^(mass|n|n ?events|events|count|data|id)$"
)
BACKGROUND = re.compile(r"\bn?(backgrounds?|bkgd?|bg|mis ?id|comb(inatorial)?|fakes?)\b")
ERROR = r"(err(ors?)?|unc(ert(ainty|ainties)?)?|sigma|std)"
ERROR_OF = {
    "fraction": re.compile(rf"(frac(tion)? )?{ERROR}|{ERROR} frac(tion)?"),
    "signal": re.compile(rf"signal {ERROR}|{ERROR} signal"),
}


@dataclass(frozen=True)
class FractionTable:
    path: Path
    edges: np.ndarray  # [bins + 1]
    fractions: np.ndarray  # [bins]
    errors: np.ndarray | None = None

    def content(self) -> list[Any]:
        errors = [] if self.errors is None else [self.errors.round(9).tolist()]
        return [list(map(str, self.edges)), self.fractions.round(9).tolist(), *errors]

    def require_bins(self, bins: int | list[float]) -> None:
        count = bins if isinstance(bins, int) else len(bins) - 1
        matching = count == len(self.fractions)
        if matching and not isinstance(bins, int):
            matching = np.allclose(bins, self.edges, rtol=0, atol=_tolerance(np.diff(bins)))
        if not matching:
            raise SuiteError(
                f"data.bins={bins} does not match the {len(self.fractions)} bins of {self.path}, whose edges are "
                f"{', '.join(f'{edge:g}' for edge in self.edges)}. Leave data.bins out to take the table's."
            )


@dataclass(frozen=True)
class GroupTable:
    path: Path
    names: list[str]
    fractions: np.ndarray
    errors: np.ndarray | None

    def content(self) -> list[Any]:
        return [self.names, self.fractions.tolist(), None if self.errors is None else self.errors.tolist()]


def read_fractions(given: Any) -> FractionTable:
    """`given` is a path, or a data frame."""
    table = _Table(given, ["low", "high"], "bin")
    low, high = table.numbers("low"), table.numbers("high")
    order = low.argsort()
    table.cells, low, high = table.cells.iloc[order], low[order], high[order]
    table.refuse(high <= low, "high", "should lie above the bin's low edge")
    joined = np.isclose(low[1:], high[:-1], rtol=0, atol=_tolerance(high - low))
    table.refuse(
        np.r_[False, ~joined], "low", "should be the high edge of the bin below: bins leave no gap and do not overlap"
    )
    return FractionTable(table.path, np.r_[low, high[-1]], *table.fractions())


def read_group_fractions(given: Any, column: str | None) -> GroupTable:
    """The names stand under `group`, under the name of the events' `column`, or without one under `file`."""
    headers = [column, "group"] if column else ["file"]
    if isinstance(given, pd.Series | Mapping) and not set(VALUES) & set(given.keys()):
        given = pd.DataFrame({headers[0]: list(given.keys()), "fraction": list(dict(given).values())})
    refusals = []
    for header in headers:
        try:
            table = _Table(given, [header], "group")
            break
        except _NoHeader as refusal:
            refusals.append(refusal)
    else:
        advice = "" if column else " For bins give data.z, and for groups that a column names give data.group."
        raise SuiteError(f"{refusals[-1]}{advice}")
    names = table.cells[header].map(name_of)
    table.refuse((names == "").to_numpy(bool), header, "is no name")
    table.refuse(names.duplicated().to_numpy(), header, "has an earlier row too")
    return GroupTable(table.path, names.tolist(), *table.fractions())


class _NoHeader(SuiteError):
    pass


class _Table:
    """Cells of text, under the `keys` that say what a row is for."""

    def __init__(self, given: Any, keys: list[str], row: str) -> None:
        self.path = given if isinstance(given, Path) else Path("The data frame of fractions")
        frame = None if isinstance(given, Path) else _as_text(given)
        try:
            columns = find_layout(given, keys).columns if frame is None else list(frame.columns)
            taken = require_columns(keys, columns, self.path) | match_columns(VALUES, columns, self.path)
        except SuiteError as error:
            raise _NoHeader(str(error)) from error
        self.values = ["fraction"] if "fraction" in taken else ["signal", "background"]
        others = [name for name in columns if name and name not in taken.values()]
        self.errors = [name for name in others if ERROR_OF[self.values[0]].fullmatch(_words(name))]
        others = [name for name in others if "fraction" not in taken and not NO_YIELD.search(_words(name))]
        if frame is None:
            self.cells = read_table(given, keys, [*VALUES, *others, *self.errors], whole_rows=True)
        else:
            self.cells = frame.rename(columns={spelled: name for name, spelled in taken.items()})
        if not set(self.values) <= set(taken) or self.cells.empty:
            start = ",".join(keys)
            raise SuiteError(
                f"{self.path} needs a row for each {row} under {start},fraction or {start},signal,background."
            )
        if others:
            self.values += _further_backgrounds(self.cells, others, self.path)

    def numbers(self, column: str, empty: float = np.nan) -> np.ndarray:
        values = numbers(self.cells[column], self.path, self.cells.attrs["decimal"])
        values = np.where(np.isnan(values), empty, values)
        self.refuse(np.isnan(values), column, "is not a number")
        return values

    def refuse(self, wrong: np.ndarray, column: str, cause: str) -> None:
        if wrong.any():
            row = self.cells.index[wrong.argmax()]
            raise SuiteError(f"{self.path}, row {row}, column '{column}': '{self.cells.at[row, column]}' {cause}.")

    def fractions(self) -> tuple[np.ndarray, np.ndarray | None]:
        """And their errors."""
        values, totals = [self.numbers(name) for name in self.values], np.ones(1)
        if self.values == ["fraction"]:
            wrong = (values[0] < 0) | (values[0] > 1)
            self.refuse(wrong, "fraction", "lies outside 0..1. Write 12% or 0.12, and not 12")
        else:
            for name, yields in zip(self.values, values, strict=True):
                wrong = ~np.isfinite(yields) | (yields < 0)
                self.refuse(wrong, name, "gives a fraction outside 0..1. Write 0 for a negative fit")
            totals = np.sum(values, axis=0)
            self.refuse(totals <= 0, "background", "and the signal yield do not sum above zero")
        if len(self.errors) > 1:
            raise SuiteError(f"{self.path} has errors under both '{self.errors[0]}' and '{self.errors[1]}'. Keep one.")
        errors = self.numbers(self.errors[0], empty=0) / totals if self.errors else np.zeros(1)
        if self.errors:
            wrong = (errors < 0) | (errors > (1 if self.values == ["fraction"] else np.finfo(float).max))
            self.refuse(wrong, self.errors[0], f"is no error of a {self.values[0]}. Write it in the same units")
        return values[0] / totals, errors.clip(max=1) if errors.any() else None


def _as_text(given: Any) -> pd.DataFrame:
    """Rows are named by their position. An index with a name is a column, as after `groupby`."""
    frame = given.to_pandas() if hasattr(given, "to_pandas") else pd.DataFrame(given)
    named = [name for name in frame.index.names if name and name not in frame]
    cells = frame.reset_index(named).reset_index(drop=True).astype("string").fillna("").rename(columns=str)
    cells.attrs["decimal"] = "."
    return cells


def _further_backgrounds(cells: pd.DataFrame, others: list[str], path: Path) -> list[str]:
    """A fit often has several. A yield that is left out would make every fraction too high."""
    names = [name for name in others if (cells[name] != "").any() and mostly_numbers(cells[name])]
    if unknown := [name for name in names if not BACKGROUND.search(_words(name))]:
        raise SuiteError(
            f"{path}: the column '{unknown[0]}' may be a further yield. If it is a background, call it "
            f"'background_{unknown[0]}'. If it is signal, add it to 'signal'. Otherwise remove it."
        )
    whole, *parts = (numbers(cells[name], path, cells.attrs["decimal"]) for name in ["background", *names])
    itemised = len(parts) > 1 and np.allclose(sum(parts), whole, rtol=0.01)
    return [] if itemised else names


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()


def _tolerance(widths: np.ndarray) -> float:
    """An open-ended bin has no width to compare with."""
    return EDGE_TOLERANCE * min(widths[np.isfinite(widths)], default=0)
