"""Event tables in text files and spreadsheets."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pandas as pd

from suite.core.io.numbers import mostly_numbers
from suite.core.io.tables import find_layout, read_chunks
from suite.weak.io.base import Source


class TextSource(Source):
    def __init__(self, path: Path, required_columns: Sequence[str]) -> None:
        super().__init__(path)
        self.layout = find_layout(path, required_columns)
        self.columns = [name for name in self.layout.columns if name]
        self.decimal = self.layout.decimal

    def numeric_columns(self) -> list[str]:
        first = next(self.read(self.columns, ()))
        return [name for name in self.columns if mostly_numbers(first[name].head(1000))]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        return read_chunks(self.layout, columns, text, whole_rows=True)
