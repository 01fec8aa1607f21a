"""Writing scores chunk by chunk, as CSV, Parquet or ROOT."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import compute, csv

from suite.core.errors import SuiteError
from suite.core.io.numbers import is_plain_number
from suite.core.io.spreadsheets import as_text

TREE = "scores"
NEEDS_QUOTES = r'[,"\r\n]'
Writer = Callable[[Path, pa.Schema, Iterable[pa.Table]], None]


def writer_for(path: Path) -> Writer:
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".pq": _write_parquet, ".root": _write_root}
    if path.suffix.lower() not in writers:
        raise SuiteError(f"{path} should end in .csv, .parquet or .root, which chooses the format.")
    return writers[path.suffix.lower()]


def _write_csv(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    names = [as_text(name) for name in schema.names]
    with path.open("wb") as file:
        file.write(",".join(map(_quoted, names)).encode() + b"\n")
        for table in tables:
            columns = [_guarded(column) if pa.types.is_large_string(column.type) else column for column in table]
            # Arrow would quote all text, and so turn copied numbers into words for some readers.
            text = (column for column in columns if pa.types.is_large_string(column.type))
            quoted = any(compute.any(compute.match_substring_regex(column, NEEDS_QUOTES)).as_py() for column in text)
            options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
            csv.write_csv(pa.table(columns, names), file, options)


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""')) if re.search(NEEDS_QUOTES, name) else name


def _guarded(column: pa.ChunkedArray) -> pa.Array:
    """A negative number starts like a formula, and is none."""
    cells = column.to_pandas()
    risky = cells.str.contains(r"[=+\-@]", na=False) & ~is_plain_number(cells)
    return pa.array(cells.mask(risky, cells[risky].map(as_text)), pa.large_string())


def _write_parquet(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    # Scores hardly ever repeat, so a dictionary of them would only cost time.
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for table in tables:
            writer.write_table(table)


def _write_root(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    """A TTree, which can be a friend of the input's."""
    import awkward
    import uproot

    text = [field.name for field in schema if pa.types.is_large_string(field.type)]
    whole = [field.name for field in schema if field.name not in text and not pa.types.is_floating(field.type)]
    types = {field.name: "string" if field.name in text else field.type.to_pandas_dtype() for field in schema}
    with path.open("w+b") as opened, uproot.recreate(opened) as file:
        tree = file.mktree(TREE, types)
        for table in (table for table in tables if len(table)):
            if gaps := [name for name in whole if table[name].null_count]:
                raise SuiteError(
                    f"The column '{gaps[0]}' has empty cells, which ROOT cannot hold. Write Parquet or CSV."
                )
            words = {name: awkward.from_iter(table[name].fill_null("").to_pylist()) for name in text}
            tree.extend({name: words[name] if name in text else table[name].to_numpy() for name in schema.names})
