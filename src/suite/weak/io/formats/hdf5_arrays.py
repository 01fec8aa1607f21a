"""Where a column lies in an HDF5 file, and reading its values."""

from collections.abc import Callable
from dataclasses import dataclass

import h5py
import numpy as np
import pandas as pd

from suite.core.errors import SuiteError


@dataclass(frozen=True)
class Place:
    """In an array, perhaps in a field of its records, perhaps at a position of a block."""

    array: str
    length: int
    field: str | None = None
    position: int | None = None
    decode: Callable[[np.ndarray], pd.Series] | None = None
    refusal: str | None = None  # why it cannot be read
    is_index: bool = False


def stored_values(file: h5py.File, place: Place, rows: slice, read: dict[str, np.ndarray]) -> np.ndarray:
    """`read` keeps these rows of each array, which many columns may share."""
    if place.array not in read:
        read[place.array] = read_rows(file[place.array], rows)
    values = read[place.array][place.field] if place.field else read[place.array]
    if values.ndim == 2 and (place.position is not None or values.shape[1] == 1):
        return values[:, place.position or 0]
    return values


def read_rows(array: h5py.Dataset, rows: slice = slice(None)) -> np.ndarray:
    _require_filters(array)
    stored_type = array.id.get_type()
    if array.dtype.hasobject or not stored_type.detect_class(h5py.h5t.BITFIELD):
        return array[rows]
    # PyTables stores true and false as bit fields, which HDF5 hands over only as they are.
    start, stop, _ = rows.indices(len(array))
    values = np.empty((stop - start, *array.shape[1:]), array.dtype)
    if values.size:
        space = array.id.get_space()
        space.select_hyperslab((start, *[0] * (array.ndim - 1)), values.shape)
        array.id.read(h5py.h5s.create_simple(values.shape), space, values, stored_type)
    return values


def _require_filters(array: h5py.Dataset) -> None:
    options = array.id.get_create_plist()
    for code, _, _, name in map(options.get_filter, range(options.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            # Importing it registers Blosc and the other filters that pandas offers.
            import hdf5plugin  # noqa: F401
        if not h5py.h5z.filter_avail(code):
            raise SuiteError(
                f"{array.file.filename} is compressed with {name.decode() or code}, which cannot be read here. Save it "
                "with zlib or Blosc."
            )
