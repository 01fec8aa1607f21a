"""From what a user types, such as `skims/*.root:Events`, to chunks of rows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import h5py

from suite.core.errors import SuiteError, explain
from suite.core.io.notes import note
from suite.core.io.tables import find_layout
from suite.weak.io.base import Chunk, NoTable, Source
from suite.weak.io.folders import event_files, matches
from suite.weak.io.formats.hdf5 import Hdf5Source
from suite.weak.io.formats.parquet import ParquetSource
from suite.weak.io.formats.root import RootSource
from suite.weak.io.formats.text import TextSource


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
        for path, folders in files.items():
            try:
                with _damaged(path):
                    source = _open(path, name, required_columns, folders)
                sources.setdefault((path.resolve(), source.tree), source)
            except NoTable as error:
                lacking[path] = error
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
    """Of a file whose name does not tell."""
    try:
        return _format(path) is not TextSource or bool(find_layout(path, required_columns))
    except SuiteError:
        return False


@contextmanager
def _damaged(path: Path) -> Iterator[None]:
    """The libraries meet a cut-off file with errors of every kind, few of which name it."""
    try:
        yield
    except (SuiteError, MemoryError):
        raise
    except Exception as error:
        raise SuiteError(f"{path} cannot be read, and may be damaged or incomplete ({explain(error)}).") from error
