"""Event tables in HDF5: a group with one array a column, an array of records, or a frame that pandas wrote."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.weak.io.base import Source, row_ranges
from suite.weak.io.formats.hdf5_arrays import Place, stored_values
from suite.weak.io.formats.pandas_frames import frame_columns


class Hdf5Source(Source):
    def __init__(self, path: Path, tree: str | None) -> None:
        super().__init__(path, tree)
        with h5py.File(path) as file:
            tables = {member.name.strip("/") or ".": member for member in _tables(file)}
            self.tree = self.choose_tree(list(tables))
            self.places = _places(tables[self.tree])
        self.columns = list(self.places)

    def numeric_columns(self) -> list[str]:
        read: dict[str, np.ndarray] = {}
        with h5py.File(self.path) as file:
            readable = {name: place for name, place in self.places.items() if not (place.refusal or place.is_index)}
            first = {name: _values(file, place, slice(1), read) for name, place in readable.items()}
        return [name for name, values in first.items() if values.ndim == 1 and values.dtype.kind in "biuf"]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        places = {name: self.places[name] for name in columns}
        for name, place in places.items():
            if place.refusal:
                raise SuiteError(f"{self}: the column '{name}' {place.refusal}")
        with h5py.File(self.path) as file:
            for rows in row_ranges(self.common_length({name: place.length for name, place in places.items()})):
                read: dict[str, np.ndarray] = {}
                cells = {
                    name: _values(file, place, slice(rows.start, rows.stop), read) for name, place in places.items()
                }
                yield pd.DataFrame({name: self._flat(name, values) for name, values in cells.items()}, rows, copy=False)

    def _flat(self, name: str, values: Any) -> Any:
        if isinstance(values, pd.Series):
            return values.array
        if values.ndim != 1 or values.dtype.names or (len(values) and isinstance(values[0], np.ndarray)):
            raise self.jagged(name)
        if values.dtype.kind == "c":
            raise SuiteError(f"{self}: the column '{name}' holds complex numbers. Split it in two, or leave it out.")
        if values.dtype.kind in "SO":
            return np.char.decode(values.astype(bytes), "utf-8", "replace")
        return values.astype(values.dtype.newbyteorder("="), copy=False)


def _values(file: h5py.File, place: Place, rows: slice, read: dict[str, np.ndarray]) -> Any:
    if not place.length:
        return np.empty(0)
    values = stored_values(file, place, rows, read)
    return place.decode(values) if place.decode else values


def _tables(group: h5py.Group) -> Iterator[h5py.Group | h5py.Dataset]:
    if "pandas_type" in group.attrs:
        yield group
        return
    for member in group.values():
        if isinstance(member, h5py.Group):
            yield from _tables(member)
        elif _is_array(member) and member.dtype.names:
            yield member
    if _places(group):
        yield group


def _places(table: h5py.Group | h5py.Dataset) -> dict[str, Place]:
    if isinstance(table, h5py.Dataset):
        return {field: Place(table.name, len(table), field) for field in table.dtype.names}
    if "pandas_type" in table.attrs:
        return frame_columns(table)
    arrays = {key: member for key, member in table.items() if _is_array(member) and not member.dtype.names}
    return {key: Place(array.name, len(array)) for key, array in arrays.items()}


def _is_array(member: object) -> bool:
    return isinstance(member, h5py.Dataset) and bool(member.shape)
