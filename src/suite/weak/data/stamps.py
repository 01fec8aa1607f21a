"""Remembering the fingerprint of unchanged files, so that a finished run is skipped without reading them."""

import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py

from suite.core.files import digest, write_text
from suite.core.io.cache import Origin, ensure
from suite.core.io.prepared import stamps_of
from suite.core.runs.identity import code_version

# A file system's clock ticks this often, and a file that changes twice within a tick keeps its times.
FINE_TICK, COARSE_TICK = 0.02, 2
# Some file systems keep no time of change, so this many bytes at either end of a file count too.
END_BYTES = 4096


def state_of(files: Iterable[Path]) -> str | None:
    """What changes whenever one of the files does, or None where that cannot be told."""
    files = list(dict.fromkeys(files))
    stamps = stamps_of(files)
    times = [moment for status in map(Path.stat, files) for moment in (status.st_mtime_ns, status.st_ctime_ns)]
    tick = COARSE_TICK if all(moment % 10**7 == 0 for moment in times) else FINE_TICK
    if any(abs(time.time() - moment / 1e9) < tick for moment in times) or any(map(_links_elsewhere, files)):
        return None
    return digest([list(map(str, files)), stamps, list(map(_ends, files))])


def remembered(cache: Path, settings: Any, state: str, fingerprint: Callable[[], str]) -> str:
    """Another version may read other events from the same files."""
    place = digest(settings)
    entry = cache / f"events-{digest([place, state, code_version()])}.txt"
    with suppress(OSError, UnicodeError):
        if len(known := entry.read_text(encoding="ascii")) == len(place):
            return known
    found = fingerprint()
    with suppress(OSError):
        ensure(entry, lambda: False, lambda: write_text(entry, found), Origin(place, state))
    return found


def _ends(path: Path) -> int:
    with path.open("rb") as file:
        start = file.read(END_BYTES)
        file.seek(max(0, file.seek(0, 2) - END_BYTES))
        return zlib.crc32(start + file.read())


def _links_elsewhere(path: Path) -> bool:
    """An HDF5 file may keep its values in others."""
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:

        def elsewhere(name: str, link: Any) -> bool | None:
            if isinstance(link, h5py.ExternalLink):
                return True
            item = file.get(name)
            return (isinstance(item, h5py.Dataset) and bool(item.is_virtual or item.external)) or None

        return bool(file.visititems_links(elsewhere))
