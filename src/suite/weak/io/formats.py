"""Event tables in text, Parquet and ROOT files."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from suite.core.io.numbers import mostly_numbers
from suite.core.io.tables import find_layout, read_chunks
from suite.weak.io import base
from suite.weak.io.base import Source, row_ranges

# Without these, an integer column with a gap would become floats, which round a long event number.
NULLABLE = {pa.bool_(): pd.BooleanDtype()} | {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
}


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


class ParquetSource(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.schema = pq.read_schema(path)
        self.columns = [name for name in self.schema.names if not name.startswith("__index_level_")]

    def numeric_columns(self) -> list[str]:
        tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
        return [name for name in self.columns if any(test(self.schema.field(name).type) for test in tests)]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        for name in columns:
            kind = self.schema.field(name).type
            # Awkward Array wraps its lists in a type of its own.
            if pa.types.is_nested(getattr(kind, "storage_type", kind)):
                raise self.jagged(name)
        start = 0
        # Reading ahead would hold the whole file in memory.
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            batches = file.iter_batches(base.CHUNK_ROWS, columns=columns)
            for batch in batches if file.metadata.num_rows else [self.schema.empty_table().select(columns)]:
                cells = batch.to_pandas(ignore_metadata=True, split_blocks=True, types_mapper=NULLABLE.get)
                cells.index += start
                start += len(cells)
                yield cells


class RootSource(Source):
    """A TTree or an RNTuple. Branches are fetched by name, because uproot would run an expression as Python."""

    def __init__(self, path: Path, tree: str | None) -> None:
        super().__init__(path, tree)
        with self._open() as file:
            kinds = file.classnames(cycle=False)
            self.tree = self.choose_tree([n for n, kind in kinds.items() if kind == "TTree" or "tuple" in kind.lower()])
            self.columns = list(file[self.tree].keys())

    def numeric_columns(self) -> list[str]:
        with self._open() as file:
            types = {name: file[self.tree][name].typename.removeprefix("std::") for name in self.columns}
        whole = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        return [name for name in self.columns if types[name] in ("float", "double", "bool", *whole)]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        with self._open() as file:
            tree = file[self.tree]
            for rows in row_ranges(tree.num_entries):
                yield pd.DataFrame({name: self._values(tree, name, rows) for name in columns}, rows, copy=False)

    def _values(self, tree: Any, name: str, rows: pd.RangeIndex) -> np.ndarray:
        values = tree[name].array(entry_start=rows.start, entry_stop=rows.stop)
        if values.ndim != 1 or values.fields:
            raise self.jagged(name)
        return values.to_numpy()

    def _open(self) -> Any:
        # Imported late: it takes as long as scoring a million events.
        import uproot

        return uproot.open({self.path: None}, array_cache=None, handler=uproot.MemmapSource)
