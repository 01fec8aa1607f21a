"""Event tables in HDF5: a group with one array a column, an array of records, or a frame that pandas wrote.

PyTables could read the last, but it unpickles, and so lets a data file run code.
"""

import pickletools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.weak.io.base import Source, row_ranges


@dataclass(frozen=True)
class Place:
    """Where a column lies: in an array, perhaps in a field of its records, perhaps at a position of a block."""

    array: str
    field: str | None = None
    position: int | None = None


class Hdf5Source(Source):
    def __init__(self, path: Path, tree: str | None) -> None:
        super().__init__(path, tree)
        with h5py.File(path) as file:
            tables = dict(_tables(file))
        self.tree = self.choose_tree(list(tables))
        self.places = tables[self.tree]
        self.columns = list(self.places)

    def numeric_columns(self) -> list[str]:
        with h5py.File(self.path) as file:
            first = {name: _values(file, place, slice(1), {}) for name, place in self.places.items()}
        return [name for name, values in first.items() if values.ndim == 1 and values.dtype.kind in "biuf"]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        with h5py.File(self.path) as file:
            lengths = {name: len(file[self.places[name].array]) for name in columns}
            if len(set(lengths.values())) > 1:
                listed = ", ".join(f"{name} {length:,}" for name, length in lengths.items())
                remedy = "If pandas wrote a column of text, save the frame with format='table'."
                raise SuiteError(f"{self}: the columns differ in length: {listed}. {remedy}")
            for rows in row_ranges(lengths[columns[0]]):
                read: dict[str, np.ndarray] = {}
                cells = {name: _values(file, self.places[name], slice(rows.start, rows.stop), read) for name in columns}
                yield pd.DataFrame({name: self._flat(name, values) for name, values in cells.items()}, rows, copy=False)

    def _flat(self, name: str, values: np.ndarray) -> np.ndarray:
        if values.ndim != 1 or values.dtype.names or (len(values) and isinstance(values[0], np.ndarray)):
            raise self.jagged(name)
        if values.dtype.kind in "SO":
            return np.char.decode(values.astype(bytes), errors="replace")
        return values.astype(values.dtype.newbyteorder("="), copy=False)


def _values(file: h5py.File, place: Place, rows: slice, read: dict[str, np.ndarray]) -> np.ndarray:
    """`read` keeps these rows of each array, which many columns may share."""
    if place.array not in read:
        read[place.array] = _read(file[place.array], rows)
    values = read[place.array][place.field] if place.field else read[place.array]
    if values.ndim == 2 and (place.position is not None or values.shape[1] == 1):
        return values[:, place.position or 0]
    return values


def _read(array: h5py.Dataset, rows: slice) -> np.ndarray:
    """pandas often compresses with Blosc, which HDF5 reads only through a plugin."""
    options = array.id.get_create_plist()
    filters = {options.get_filter(number)[0] for number in range(options.get_nfilters())}
    if max(filters - {h5py.h5z.FILTER_LZF}, default=0) >= h5py.h5z.FILTER_RESERVED:
        try:
            import hdf5plugin  # noqa: F401
        except ImportError as error:
            raise SuiteError(f"{array.file.filename} is compressed by a plugin: pip install hdf5plugin") from error
    return array[rows]


def _tables(group: h5py.Group) -> Iterator[tuple[str, dict[str, Place]]]:
    name = group.name.strip("/") or "."
    if "pandas_type" in group.attrs:
        yield name, dict(_records(group["table"]) if "table" in group else _blocks(group))
        return
    columns = {}
    for key, member in group.items():
        if isinstance(member, h5py.Group):
            yield from _tables(member)
        elif isinstance(member, h5py.Dataset) and member.shape and member.dtype.names:
            yield member.name.strip("/"), dict(_records(member))
        elif isinstance(member, h5py.Dataset) and member.shape:
            columns[key] = Place(member.name)
    if columns:
        yield name, columns


def _records(array: h5py.Dataset) -> Iterator[tuple[str, Place]]:
    for field in array.dtype.names:
        if field.startswith("values_block_"):
            # pandas pickles the list of a block's names. This reads the pickle's words without running it.
            steps = pickletools.genops(bytes(array.attrs[f"{field}_kind"]))
            names = [word for _, word, _ in steps if isinstance(word, str)]
            yield from ((name, Place(array.name, field, position)) for position, name in enumerate(names))
        elif not (field == "index" and "index_kind" in array.attrs):
            yield field, Place(array.name, field)


def _blocks(frame: h5py.Group) -> Iterator[tuple[str, Place]]:
    for block in range(frame.attrs.get("nblocks", 0)):
        for position, name in enumerate(_read(frame[f"block{block}_items"], slice(None)).tolist()):
            place = Place(frame[f"block{block}_values"].name, None, position)
            yield name.decode() if isinstance(name, bytes) else str(name), place
