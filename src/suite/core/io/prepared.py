"""Raw data, prepared once into an HDF5 file that is enough to run from.

A file is named `<data set>-<hash of the preprocessing>-<hash of the raw files' paths, sizes and times>.h5`.
"""

import functools
import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from suite.core.errors import SuiteError
from suite.core.files import atomic, digest, require_format
from suite.core.io.cache import Origin, ensure

FORMAT = 1
Arrays = dict[str, np.ndarray]


@dataclass
class RawData:
    """Raw data that has been found, and not yet read."""

    files: list[Path]
    read: Callable[[], Arrays]
    facts: dict[str, Any]  # `read` may add to them


def prepare(
    cache: Path,
    name: str,
    preprocessing: Mapping[str, Any],
    locate: Callable[[], RawData | None],
    obtain: Callable[[], None] | None,
) -> Path:
    """The prepared file. With no raw data, a file in `cache` serves; with neither, `obtain` fetches or explains.

    Without `obtain`, the raw data is always needed.
    """
    stem = f"{name}-{digest([FORMAT, preprocessing])[:8]}"
    if (source := locate()) is None:
        if copies := sorted(cache.glob(f"{stem}-*.h5")):
            return _only_one(copies)
        assert obtain is not None
        obtain()
        if (source := locate()) is None:
            raise SuiteError(f"The {name} data is still incomplete after its download.")
    stamps = stamps_of(source.files)
    path, paths = cache / f"{stem}-{digest(stamps)}.h5", [stamp[0] for stamp in stamps]
    place = digest([name, source.facts, os.path.commonprefix(paths).rpartition(os.sep)[0]])  # noqa: RUF071
    origin = Origin(place, digest(stamps), paths[-1] if paths and obtain else None)
    if not ensure(path, path.exists, lambda: _write(path, source.read(), source.facts), origin):
        raise SuiteError(f"The prepared data cannot be written to {cache}. Set paths.cache to a folder with room.")
    return path


def stamps_of(files: list[Path]) -> list[tuple[str, str]]:
    """What changes whenever a file does. A copy can keep its name, size and date, but not its time of change."""
    real, stamps = functools.cache(os.path.realpath), []
    for file in files:
        folder, name = os.path.split(file)
        try:
            is_link = stat.S_ISLNK((status := file.lstat()).st_mode)
            status, target = (file.stat(), real(file)) if is_link else (status, "")
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {target}"
        except OSError:
            # The reader names all the missing files at once.
            stamp = "missing"
        stamps.append((f"{real(folder)}{os.sep}{name}", stamp))
    return stamps


def read_fingerprint(path: Path) -> str:
    with _opened(path) as file:
        return str(file.attrs["fingerprint"])


def read_prepared(path: Path, only: list[str] | None = None) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and the facts about their source. A part of the arrays cannot be checked against the fingerprint."""
    with _opened(path) as file:
        arrays = {name: file[name][()] for name in (file if only is None else only)}
        if only is None and fingerprint_of(arrays) != file.attrs["fingerprint"]:
            raise ValueError("its content does not match its fingerprint")
        return arrays, json.loads(file.attrs["facts"])


def fingerprint_of(arrays: Mapping[str, np.ndarray]) -> str:
    content = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        content.update(f"{name} {array.dtype} {array.shape}".encode())
        content.update(np.ascontiguousarray(array).data)
    return content.hexdigest()[:12]


def _only_one(copies: list[Path]) -> Path:
    if len({read_fingerprint(copy) for copy in copies}) > 1:
        raise SuiteError(
            f"The raw data is absent, and {copies[0].parent} holds prepared files of different content: "
            f"{', '.join(copy.name for copy in copies)}. Keep one, or point paths.data at the raw data."
        )
    return copies[0]


def _write(path: Path, arrays: Arrays, facts: dict[str, Any]) -> None:
    with atomic(path) as scratch, h5py.File(scratch, "w") as file:
        file.attrs.update(format=FORMAT, fingerprint=fingerprint_of(arrays), facts=json.dumps(facts))
        for name, array in arrays.items():
            file[name] = array


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        # The file never changes once it has its name, and many cluster file systems cannot lock.
        with h5py.File(path, "r", locking=False) as file:
            require_format(file.attrs["format"], FORMAT, path)
            yield file
    except (OSError, KeyError, ValueError, RuntimeError, TypeError) as error:
        raise SuiteError(f"The prepared file {path} is damaged ({error}). Delete it to prepare it again.") from error
