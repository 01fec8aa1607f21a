"""From what a user types, such as `skims/*.root:Events`, to chunks of rows."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from suite.core.errors import SuiteError, explain
from suite.core.io.notes import note
from suite.core.io.numbers import readable_numbers
from suite.core.io.tables import find_layout, match_columns, read_cells
from suite.weak.io.base import Chunk, NoTable, Source
from suite.weak.io.folders import event_files, matches, without_copies
from suite.weak.io.formats.hdf5 import Hdf5Source
from suite.weak.io.formats.parquet import ParquetSource
from suite.weak.io.formats.root import RootSource
from suite.weak.io.formats.text import TextSource

SAMPLE_ROWS = 10


def open_sources(
    patterns: Iterable[str], tree: str | None, required_columns: Sequence[str], without: Path | None = None
) -> list[Source]:
    """Each pattern is a file, a folder or a glob, perhaps followed by `:TREE`. A table matched twice counts once.

    `without` is a file that a folder or a glob may take in, and that holds no events.
    """
    sources: dict[tuple[Path, str | None], Source] = {}
    lacking: dict[Path, NoTable] = {}
    for pattern in patterns:
        start, _, named = pattern.rpartition(":")
        place, name = (start, named) if start and not matches(pattern) else (pattern, tree)
        with _damaged(Path(place)):
            files = event_files(place, partial(_holds_events, required_columns))
        if not (
            files := {path: folders for path, folders in files.items() if not (without and path.samefile(without))}
        ):
            raise SuiteError(f"{place} holds no table of events." if matches(place) else f"No file matches {pattern}.")
        opened = []
        for path, folders in files.items():
            try:
                with _damaged(path):
                    opened.append(_open(path, name, required_columns, folders))
            except NoTable as error:
                lacking[path] = error
        for source in without_copies(opened, partial(_digest, required_columns)):
            sources.setdefault((source.path.resolve(), source.tree), source)
        # A tree that no file has is a mistyped name.
        if files.keys() <= lacking.keys() and (name != tree or len(files) > 1):
            raise lacking[next(iter(files))]
    for path, reason in lacking.items():
        if not sources:
            raise reason
        note(f"{path} holds no tree of events, and is left out.")
    return list(sources.values())


def chunks_of(source: Source, columns: Collection[str], text: Collection[str] = ()) -> Iterator[Chunk]:
    with _damaged(source.path):
        yield from source.chunks(columns, text)


def _format(path: Path) -> type[Source]:
    with path.open("rb") as file:
        start = file.read(5)
    if start == b"root\0":
        return RootSource
    if start.startswith(b"PAR1"):
        return ParquetSource
    return Hdf5Source if h5py.is_hdf5(path) else TextSource


def _open(path: Path, tree: str | None, required_columns: Sequence[str], folders: Sequence[str]) -> Source:
    if (kind := _format(path)) is RootSource:
        return RootSource(path, tree, required_columns)
    if kind is ParquetSource:
        return ParquetSource(path, folders)
    return Hdf5Source(path, tree) if kind is Hdf5Source else TextSource(path, required_columns)


def _holds_events(required_columns: Sequence[str], path: Path) -> bool:
    """Of a file whose name does not tell. A script, a log or a README may name the columns too, above no numbers."""
    if _format(path) is not TextSource:
        return True
    try:
        layout = find_layout(path, required_columns)
        required = match_columns(required_columns, layout.columns, path).values()
        rows = next(read_cells(layout, range(len(layout.columns)))).head(SAMPLE_ROWS)
    except SuiteError:
        return False
    numeric = [
        layout.columns[position]
        for position in range(rows.shape[1])
        if 2 * np.isfinite(readable_numbers(rows[position], layout.decimal)).sum() > len(rows)
    ]
    return len(numeric) > 1 or any(name in numeric for name in required)


def _digest(required_columns: Sequence[str], source: Source, whole: bool) -> tuple[bytes, ...]:
    """Of the first rows of the required columns, or of all rows of those and of every column of numbers."""
    with _damaged(source.path):
        numeric = source.numeric_columns()
    names = {*match_columns(required_columns, source.columns, source).values(), *(numeric if whole else [])}
    hashes = {name: hashlib.sha256(name.encode()) for name in sorted(names or numeric)}
    for chunk in chunks_of(source, hashes) if hashes else ():
        for name, running in hashes.items():
            values = _rounded(chunk, name) if name in numeric else chunk.text(name).to_numpy(object)
            running.update(pd.util.hash_array(values[: None if whole else SAMPLE_ROWS]).tobytes())
        if not whole:
            break
    return tuple(running.digest() for running in hashes.values())


@np.errstate(over="ignore", invalid="ignore")
def _rounded(chunk: Chunk, column: str) -> np.ndarray:
    """Text and binary formats agree to float32's precision. An event's number needs all its digits."""
    values = readable_numbers(chunk.cells[column], chunk.decimal)
    return np.where(values % 1 == 0, values, values.astype(np.float32))


@contextmanager
def _damaged(path: Path) -> Iterator[None]:
    """The libraries meet a cut-off file with errors of every kind, few of which name it."""
    try:
        yield
    except (SuiteError, MemoryError):
        raise
    except Exception as error:
        raise SuiteError(f"{path} cannot be read, and may be damaged or incomplete ({explain(error)}).") from error
