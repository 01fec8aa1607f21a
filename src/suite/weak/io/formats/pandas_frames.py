"""The columns of a frame that pandas wrote to HDF5, in its fixed or its table format.

pandas reads them through PyTables, which unpickles, and so lets a data file run code.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import h5py
import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.weak.io.formats.hdf5_arrays import Place, read_rows
from suite.weak.io.formats.pickled_names import pickled_names, pickled_text

PICKLED = (
    "is stored as a pickle, as pandas does with text and other objects, and reading one could run code. Save the "
    "frame with format='table', or as Parquet."
)


def frame_columns(frame: h5py.Group) -> dict[str, Place]:
    """A named index can be asked for like a column."""
    columns: dict[str, Place] = {}
    try:
        for name, place in _table(frame) if "table" in frame else _fixed(frame):
            # Under a header of two levels, ("jet", "pt") is jet.pt.
            spelled = ".".join(filter(None, map(_spelled, name))) if isinstance(name, tuple) else _spelled(name)
            if spelled in columns and not place.is_index:
                columns[spelled] = replace(place, refusal="shares its name with another. Rename all but one.")
            columns.setdefault(spelled, place)
    except ValueError as error:
        raise SuiteError(f"{frame.file.filename}: {error}. Give the frame's columns names of text.") from error
    return columns


def _table(frame: h5py.Group) -> Iterator[tuple[Any, Place]]:
    table = frame["table"]
    for field in table.dtype.names:
        if field == "index":
            continue
        decode = _field_decoder(frame, field)
        for position, name in enumerate(pickled_names(bytes(table.attrs[f"{field}_kind"]))):
            yield name, Place(table.name, len(table), field, position, decode)
    if name := pickled_text(bytes(frame.attrs.get("info", b"N.")), "index_name"):
        decode = _decoder(_text(table.attrs, "index_kind"), _text(frame.attrs, "encoding"), None)
        yield name, Place(table.name, len(table), "index", None, decode, is_index=True)


def _field_decoder(frame: h5py.Group, field: str) -> Callable[[np.ndarray], pd.Series] | None:
    attributes = frame["table"].attrs
    if _text(attributes, f"{field}_meta") == "category":
        # Where every value is missing, pandas stores no categories.
        categories = pd.Series([], dtype=float)
        if (stored := frame.get(f"meta/{field}/meta")) is not None:
            values = read_rows(stored["table"])["values"].ravel()
            categories = (_field_decoder(stored, "values") or pd.Series)(values)
        return partial(_looked_up, categories)
    missing = _text(attributes, f"{field}_nan_rep") or _text(frame.attrs, "nan_rep")
    return _decoder(_text(attributes, f"{field}_dtype"), _text(frame.attrs, "encoding"), missing)


def _fixed(frame: h5py.Group) -> Iterator[tuple[Any, Place]]:
    if "values" in frame:
        yield _text(frame.attrs, "name") or "values", _fixed_place(frame, frame["values"])
    for block in range(frame.attrs.get("nblocks", 0)):
        place = _fixed_place(frame, frame[f"block{block}_values"])
        for position, name in enumerate(_labels(frame, f"block{block}_items")):
            yield name, replace(place, position=position)
    if "axis1" in frame and (name := _text(frame["axis1"].attrs, "name")):
        yield name, replace(_fixed_place(frame, frame["axis1"]), is_index=True)
    for level in range(frame.attrs.get("axis1_nlevels", 0)):
        stored = frame[f"axis1_level{level}"]
        if (name := _text(stored.attrs, "name")) and not stored.dtype.hasobject:
            values = (_fixed_place(frame, stored).decode or pd.Series)(read_rows(stored))
            codes = _fixed_place(frame, frame[f"axis1_label{level}"])
            yield name, replace(codes, decode=partial(_looked_up, values), is_index=True)


def _fixed_place(frame: h5py.Group, array: h5py.Dataset) -> Place:
    if "shape" in array.attrs:
        # In an empty frame, one cell stands in for each array.
        return Place(array.name, 0)
    if array.dtype.hasobject:
        return Place(array.name, 0, refusal=PICKLED)
    kind = _text(array.attrs, "value_type") or _text(array.attrs, "kind")
    kind = "bool" if array.id.get_type().get_class() == h5py.h5t.BITFIELD else kind
    return Place(array.name, len(array), decode=_decoder(kind, _text(frame.attrs, "encoding"), None))


def _labels(frame: h5py.Group, key: str) -> list[Any]:
    if levels := frame.attrs.get(f"{key}_nlevels"):
        names = [(_labels(frame, f"{key}_level{n}"), read_rows(frame[f"{key}_label{n}"])) for n in range(levels)]
        return list(zip(*([values[code] for code in codes] for values, codes in names), strict=True))
    values = read_rows(frame[key])
    if values.dtype.hasobject:
        return pickled_names(values[0].tobytes())
    return (_fixed_place(frame, frame[key]).decode or pd.Series)(values).tolist()


def _decoder(kind: str | None, encoding: str | None, missing: str | None) -> Callable[[np.ndarray], pd.Series] | None:
    kind = kind or ""
    if kind == "bool":
        return lambda values: pd.Series(values != 0)
    if kind.startswith(("datetime64", "timedelta64")):
        unit = kind.partition("[")[2].split(",")[0].rstrip("]") or "ns"
        return lambda values: pd.Series(values.astype(f"{kind.partition('[')[0]}[{unit}]"))
    if kind.startswith("period["):
        return lambda values: pd.Series(pd.arrays.PeriodArray(values, pd.api.types.pandas_dtype(kind)))
    if kind.startswith(("bytes", "string")):
        return partial(_words, encoding or "utf-8", missing or "nan")
    return None


def _words(encoding: str, missing: str, values: np.ndarray) -> pd.Series:
    words = pd.Series(np.char.decode(values, encoding, "replace"))
    return words.mask(words == missing)


def _looked_up(categories: pd.Series, codes: np.ndarray) -> pd.Series:
    """The code -1 is a missing value, which must not turn whole numbers into floats."""
    whole = categories.dtype.kind in "biu"
    return pd.Series((categories.convert_dtypes() if whole else categories).array.take(codes, allow_fill=True))


def _text(attributes: h5py.AttributeManager, name: str) -> str | None:
    """None is stored as a pickle."""
    value = attributes.get(name)
    return _spelled(value) if isinstance(value, bytes | str) and value != b"N." else None


def _spelled(name: Any) -> str:
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)
