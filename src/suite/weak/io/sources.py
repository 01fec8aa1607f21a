"""From what a user types, such as `skims/*.root:Events`, to chunks of rows."""

import glob
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py

from suite.core.errors import SuiteError, explain
from suite.weak.io.base import Chunk, Source
from suite.weak.io.formats import ParquetSource, RootSource, TextSource
from suite.weak.io.hdf5 import Hdf5Source

TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet", ".pq", ".h5", ".hdf5", ".hdf", ".root", ".xlsx")


def open_sources(patterns: Iterable[str], tree: str | None, required_columns: Sequence[str]) -> list[Source]:
    """Each pattern is a file, a folder or a glob, perhaps followed by `:TREE`. A table matched twice counts once."""
    sources: dict[tuple[Path, str | None], Source] = {}
    for pattern in patterns:
        start, _, named = pattern.rpartition(":")
        if not (paths := _matches(pattern)) and not (start and (paths := _matches(start))):
            raise SuiteError(f"No file matches {pattern}.")
        for path in paths:
            with _damaged(path):
                source = _open(path, tree if _matches(pattern) else named, required_columns)
            sources.setdefault((path.resolve(), source.tree), source)
    return list(sources.values())


def chunks_of(source: Source, columns: Collection[str], text: Collection[str] = ()) -> Iterator[Chunk]:
    with _damaged(source.path):
        yield from source.chunks(columns, text)


def _matches(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.is_dir():
        tables = (file for file in path.iterdir() if file.suffix.lower() in TABLE_SUFFIXES)
        return sorted(file for file in tables if not file.name.startswith((".", "~$")))
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _open(path: Path, tree: str | None, required_columns: Sequence[str]) -> Source:
    with path.open("rb") as file:
        start = file.read(5)
    if start == b"root\0":
        return RootSource(path, tree)
    if start.startswith(b"PAR1"):
        return ParquetSource(path)
    return Hdf5Source(path, tree) if h5py.is_hdf5(path) else TextSource(path, required_columns)


@contextmanager
def _damaged(path: Path) -> Iterator[None]:
    """The libraries meet a cut-off file with errors of every kind, few of which name it."""
    try:
        yield
    except (SuiteError, MemoryError):
        raise
    except Exception as error:
        raise SuiteError(f"{path} cannot be read, and may be damaged or incomplete ({explain(error)}).") from error
