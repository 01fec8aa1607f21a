"""A table of each bin's signal fraction, or of its fitted signal and background yields."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.core.io.numbers import mostly_numbers, numbers
from suite.core.io.tables import find_layout, read_table

# Edges agree if they differ by less than this share of the narrowest bin, as after rounding for print.
EDGE_TOLERANCE = 0.01
COLUMNS = ["low", "high", "fraction", "signal", "background"]
# The words in a further column's name that say what it holds.
NO_YIELD = re.compile(
    r"\b(err(ors?)?|unc(ert(ainty|ainties)?)?|sigma|std|stat|syst?|[de](sig(nal)?|background|bkg)|chi|chisq|ndo?f|nll"
    r"|pull|pvalue|status|bin|index|unnamed|cent(er|re)|mid|mean|width|frac(tion)?|purity|ratio|rate|significance"
    r"|total|sum|entries|observed|notes?|comments?)\b|^(n|n ?events|events|count|data|id)$"
)
BACKGROUND = re.compile(r"\bn?(backgrounds?|bkgd?|bg|mis ?id|comb(inatorial)?|fakes?)\b")


@dataclass(frozen=True)
class FractionTable:
    path: Path
    edges: np.ndarray  # [bins + 1]
    fractions: np.ndarray  # [bins]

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


def read_fractions(path: Path) -> FractionTable:
    others = [name for name in find_layout(path, COLUMNS[:2]).columns if name and name.casefold() not in COLUMNS]
    others = [name for name in others if not NO_YIELD.search(_words(name))]
    cells = read_table(path, COLUMNS[:2], COLUMNS[2:], whole_rows=True)
    names = ["fraction"] if "fraction" in cells else ["signal", "background"]
    if not set(names) <= set(cells) or cells.empty:
        raise SuiteError(f"{path} needs a row for each bin under low,high,fraction or low,high,signal,background.")
    if "fraction" not in cells:
        cells = read_table(path, ["low", "high", *names], others, whole_rows=True)
        names += _further_backgrounds(cells, others, path)
    table = cells[["low", "high", *names]].apply(numbers, args=(path, cells.attrs["decimal"])).sort_values("low")

    def refuse(wrong: np.ndarray, column: str, cause: str) -> None:
        if wrong.any():
            row = table.index[wrong.argmax()]
            raise SuiteError(f"{path}, row {row}, column '{column}': '{cells.at[row, column]}' {cause}.")

    for name in table:
        refuse(table[name].isna().to_numpy(), name, "is not a number")
    low, high, *values = table.to_numpy().T
    refuse(high <= low, "high", "should lie above the bin's low edge")
    joined = np.isclose(low[1:], high[:-1], rtol=0, atol=_tolerance(high - low))
    refuse(
        np.r_[False, ~joined], "low", "should be the high edge of the bin below: bins leave no gap and do not overlap"
    )
    if names == ["fraction"]:
        (fractions,) = values
        refuse((fractions < 0) | (fractions > 1), "fraction", "lies outside 0..1. Write 12% or 0.12, and not 12")
    else:
        for name, yields in zip(names, values, strict=True):
            refuse(
                ~np.isfinite(yields) | (yields < 0), name, "gives a fraction outside 0..1. Write 0 for a negative fit"
            )
        refuse(sum(values) <= 0, "background", "and the signal yield do not sum above zero")
        fractions = values[0] / sum(values)
    return FractionTable(path, np.r_[low, high[-1]], fractions)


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
