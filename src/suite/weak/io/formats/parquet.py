"""Event tables in Parquet files, with the columns that a partitioned folder keeps in its names."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from suite.core.errors import SuiteError
from suite.weak.io import base
from suite.weak.io.base import Source

# Without these, an integer column with a gap would become floats, which round a long event number.
NULLABLE = {pa.bool_(): pd.BooleanDtype()} | {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
}
PARTITION_TYPES = {
    "true|false": pa.bool_(),
    r"0|-?[1-9]\d{0,17}": pa.int64(),
    r"-?\d+\.\d+(e[+-]?\d+)?|-?\d+e[+-]\d+": pa.float64(),
}
NO_PARTITION_VALUE = "__HIVE_DEFAULT_PARTITION__"


class ParquetSource(Source):
    def __init__(self, path: Path, folders: Sequence[str] = ()) -> None:
        """`folders` lie between what the user named and the file. One called `year=2018` gives a column."""
        super().__init__(path)
        self.schema = pq.read_schema(path)
        named = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        self.constants = {name: _typed(value) for name, value in named if name not in self.schema.names}
        self.types = {field.name: _stored(field.type) for field in self.schema}
        self.types |= {name: value.type for name, value in self.constants.items()}
        self.columns = [name for name in self.types if not name.startswith("__index_level_")]

    def numeric_columns(self) -> list[str]:
        tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
        return [name for name in self.columns if any(test(self.types[name]) for test in tests)]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        for name in columns:
            if pa.types.is_nested(self.types[name]):
                raise self.jagged(name)
        start = 0
        for batch in self._batches([name for name in columns if name not in self.constants] or self.schema.names[:1]):
            arrays = {
                name: pa.repeat(self.constants[name], len(batch)) if name in self.constants else batch[name]
                for name in columns
            }
            table = pa.table({name: values.cast(self.types[name]) for name, values in arrays.items()})
            cells = table.to_pandas(split_blocks=True, types_mapper=NULLABLE.get)
            cells.index += start
            start += len(cells)
            yield cells

    def _batches(self, columns: list[str]) -> Iterator[pa.RecordBatch | pa.Table]:
        # Reading ahead would hold the whole file in memory.
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            # Some writers leave the footer's own count at zero.
            rows = sum(file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
            if not rows:
                yield self.schema.empty_table()
            read = 0
            for batch in file.iter_batches(base.CHUNK_ROWS, columns=columns) if rows else ():
                read += len(batch)
                yield batch
            if read < (expected := max(rows, file.metadata.num_rows)):
                raise SuiteError(f"{self.path} is damaged: it counts {expected:,} rows, and {read:,} can be read.")


def _stored(kind: pa.DataType) -> pa.DataType:
    """Awkward Array wraps its columns in a type of its own, and a categorical column's values have theirs."""
    kind = getattr(kind, "storage_type", kind)
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _typed(value: str) -> pa.Scalar:
    if value == NO_PARTITION_VALUE:
        return pa.scalar(None, pa.int64())
    kinds = (kind for pattern, kind in PARTITION_TYPES.items() if re.fullmatch(pattern, value, re.IGNORECASE))
    return pa.scalar(value).cast(next(kinds, pa.string()))
