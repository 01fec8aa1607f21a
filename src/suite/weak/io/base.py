"""What every format of event table offers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from suite.core.errors import SuiteError, suggest
from suite.core.io.numbers import numbers
from suite.core.io.tables import require_columns

CHUNK_ROWS = 1 << 17
# From here on, float64 merges neighbouring whole numbers.
EXACT_FLOATS = 2**53


class NoTable(SuiteError):
    """A whole file that lacks the table, as a job leaves it when no event passes its cuts."""


@dataclass(frozen=True)
class Chunk:
    """Some rows under the columns that were asked for, indexed by the source's row numbers."""

    cells: pd.DataFrame
    source: object
    decimal: str | None = "."

    def __len__(self) -> int:
        return len(self.cells)

    def numbers(self, column: str) -> np.ndarray:
        return numbers(self.cells[column], self.source, self.decimal)

    def matrix(self, columns: list[str]) -> np.ndarray:
        """[columns, rows] in float32."""
        values = np.empty((len(columns), len(self)), np.float32)
        with np.errstate(over="ignore"):
            for row, name in zip(values, columns, strict=True):
                cells = self.cells[name]
                row[:] = cells.to_numpy() if cells.dtype == np.float32 else self.numbers(name)
        return values

    def text(self, column: str) -> pd.Series:
        return self.cells[column].astype("string").fillna("").str.strip()

    def where(self, kept: np.ndarray) -> "Chunk":
        return self if kept.all() else Chunk(self.cells[kept], self.source, self.decimal)


class Source:
    """One table: a file, or a tree or group in a file."""

    columns: list[str]
    decimal: str | None = "."

    def __init__(self, path: Path, tree: str | None = None) -> None:
        self.path = path
        self.tree = tree

    def __str__(self) -> str:
        return f"{self.path}:{self.tree}" if self.tree else str(self.path)

    def numeric_columns(self) -> list[str]:
        """Those that hold one number an event."""
        raise NotImplementedError

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        """`columns` are spelled as here. A format without types must not read those in `text` as numbers."""
        raise NotImplementedError

    def chunks(self, columns: Collection[str], text: Collection[str] = ()) -> Iterator[Chunk]:
        names = require_columns(columns, self.columns, self)
        spelled = list(names.values())
        for cells in self.read(list(dict.fromkeys(spelled)), [names[name] for name in text]):
            yield Chunk(cells[spelled].set_axis(list(names), axis="columns"), self, self.decimal)

    def jagged(self, column: str) -> SuiteError:
        return SuiteError(
            f"{self}: the column '{column}' is jagged or nested, with several values an event. Flatten it first, into "
            "columns of one number each such as the leading jet's, or leave it out."
        )

    def common_length(self, lengths: dict[str, int]) -> int:
        if len(set(lengths.values())) > 1:
            listed = ", ".join(f"{name} {length:,}" for name, length in lengths.items())
            raise SuiteError(f"{self}: the columns differ in length: {listed}.")
        return max(lengths.values())

    def choose_tree(self, trees: list[str]) -> str:
        """The table that was named, or the only one."""
        name = (self.tree or "").strip("/")
        if name in trees or (not name and len(trees) == 1):
            return name or trees[0]
        if not trees:
            raise NoTable(f"{self.path} holds no table with a named column for each variable.")
        problem = f"has no tree '{name}'.{suggest(name, trees)}" if name else "holds several trees."
        raise SuiteError(f"{self.path} {problem} Name one of {', '.join(trees)}, as in {self.path}:{trees[0]}.")


def row_ranges(rows: int) -> Iterator[pd.RangeIndex]:
    """An empty table has one, so that its columns are still checked."""
    return (pd.RangeIndex(start, min(start + CHUNK_ROWS, rows)) for start in range(0, max(rows, 1), CHUNK_ROWS))
