"""The columns that `suite.predict` copies. Scores are joined back by them, so no value may change or merge."""

import pandas as pd
import pyarrow as pa

from suite.weak.io.base import EXACT_FLOATS, Chunk, Source
from suite.weak.io.formats.text import TextSource
from suite.weak.io.sources import chunks_of

# A text file's cells count as numbers if they fit 64 bits, and would be written back as they were.
WHOLE_NUMBER = r"|0|-?(?:[1-9]\d{0,17}|[1-8]\d{18})"
# A column such as a mass. With leading zeros or more digits than float64 holds, a number is a name.
MEASUREMENT = r"|-?(?:0|[1-9]\d{0,14})(?:[.,]\d+)?(?:[eE][+-]?\d{1,2})?"
DECIMAL_COMMA = r"^(-?\d+),(\d+(?:[eE][+-]?\d+)?)$"


def id_types(sources: list[Source], ids: list[str]) -> dict[str, pa.DataType]:
    """A first pass over the files, for a format that needs one type a column."""
    found: dict[str, set[pa.DataType]] = {name: set() for name in ids}
    long: set[str] = set()
    for chunk in (chunk for source in sources * bool(ids) for chunk in chunks_of(source, ids, text=ids) if len(chunk)):
        for name in ids:
            found[name].add(kind := _type_of(chunk, name))
            if pa.types.is_integer(kind) and (abs(chunk.numbers(name)) >= EXACT_FLOATS).any():
                long.add(name)
    return {name: _common(types, name in long) for name, types in found.items()}


def copied(chunk: Chunk, field: pa.Field) -> pa.Array:
    """With the null type, numbers stay numbers and text stays text."""
    cells = chunk.cells[field.name]
    if pd.api.types.is_numeric_dtype(cells):
        values = pa.array(cells)
        return values if pa.types.is_null(field.type) else values.cast(field.type)
    if pa.types.is_floating(field.type):
        return pa.array(chunk.numbers(field.name), from_pandas=True)
    text = cells.astype("string")
    if pa.types.is_integer(field.type):
        return pa.array(text.mask(text == ""), pa.large_string()).cast(field.type)
    return pa.array(
        text.str.replace(DECIMAL_COMMA, r"\1.\2", regex=True) if chunk.decimal == "," else text, pa.large_string()
    )


def _type_of(chunk: Chunk, name: str) -> pa.DataType:
    cells = chunk.cells[name]
    if pd.api.types.is_numeric_dtype(cells):
        return pa.array(cells.head(1)).type
    if not isinstance(chunk.source, TextSource):
        return pa.large_string()
    if cells.str.fullmatch(WHOLE_NUMBER).all():
        return pa.int64()
    # As run.lumi, 1.1 and 1.10 are two names.
    if cells.str.fullmatch(MEASUREMENT).all() and cells.nunique() == len(pd.unique(chunk.numbers(name))):
        return pa.float64()
    return pa.large_string()


def _common(types: set[pa.DataType], too_long_for_floats: bool) -> pa.DataType:
    if len(types) == 1:
        return types.pop()
    if all(pa.types.is_integer(kind) and kind != pa.uint64() for kind in types):
        return pa.int64()
    numeric = all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in types)
    return pa.float64() if numeric and not too_long_for_floats else pa.large_string()
