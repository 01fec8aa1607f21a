"""The folder of prepared files and other work that runs share, and what keeps it from growing without end.

A job holds a lease on each entry that it uses, and tidies the folder when it ends. An entry is removed only if no job
holds it and it can be made again. Files that were copied into the folder have no note here, and always stay.
"""

import json
import os
import re
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_dir

from suite.core.files import write_json

NOTES = ".entries"
# Outside a job, where no config gives the limit.
MOST_BYTES = 1e10
# Several users may share a cache.
lock = partial(FileLock, mode=0o666, thread_local=False)
PARTIAL = re.compile(r"\.(?P<entry>[\w-]+-[0-9a-f]{12}\.h5)\.\d+\.partial")


@dataclass(frozen=True)
class Origin:
    """The raw data that an entry was made from."""

    place: str = ""  # the same for every state of one folder
    state: str = ""
    needs: str | None = None  # a raw file, if the entry would serve without them

    def replaces(self, other: "Origin") -> bool:
        return self.place == other.place != "" and self.state != other.state


@dataclass
class Uses:
    leases: dict[Path, BaseFileLock] = field(default_factory=dict)
    origin: Origin = Origin()

    def release(self) -> None:
        while self.leases:
            (lease := self.leases.popitem()[1]).release()
            with suppress(OSError):
                Path(lease.lock_file).unlink()


# Outside a job, as under a user's own Trainer, a lease lasts as long as the process.
_process = Uses()
_job: ContextVar[Uses | None] = ContextVar("job", default=None)


def default_cache() -> str:
    return os.environ.get("SUITE_CACHE") or f"{user_cache_dir('weak-label-suite')}/prepared"


@contextmanager
def job_uses(most_bytes: float) -> Iterator[None]:
    token = _job.set(uses := Uses())
    try:
        yield
    finally:
        _job.reset(token)
        for folder in {entry.parent for entry in uses.leases}:
            _tidy(folder, uses.origin, most_bytes)
        uses.release()


def ensure(entry: Path, exists: Callable[[], bool], make: Callable[[], object], origin: Origin | None = None) -> bool:
    """Lease a file or folder of the cache, and make it unless another job has. False if the cache cannot take it.

    Without an `origin`, the entry goes with the job's prepared data.
    """
    uses, notes = _job.get() or _process, entry.parent / NOTES
    if origin and origin.replaces(uses.origin):
        uses.release()
    uses.origin = origin or replace(uses.origin, needs=None)
    try:
        with suppress(FileExistsError):
            notes.mkdir(parents=True)
            notes.chmod(entry.parent.stat().st_mode & ~stat.S_ISVTX)
        with lock(notes / "all.lock"):
            if entry not in uses.leases:
                lease = lock(notes / f"{entry.name}.{secrets.token_hex(4)}.lease")
                lease.acquire()
                uses.leases[entry] = lease
            write_json(notes / f"{entry.name}.json", asdict(uses.origin))
    except OSError:
        # Nothing is ever removed from a cache that cannot be written.
        return exists()
    if not exists():
        with lock(notes / f"{entry.name}.lock"):
            if not exists():
                for left in [*entry.parent.glob(f".{entry.name}.*.partial"), *entry.glob(".*.partial")]:
                    left.unlink()
                make()
        if uses is _process:
            _tidy(entry.parent, uses.origin, MOST_BYTES)
    return True


def _tidy(folder: Path, current: Origin, most_bytes: float) -> None:
    """Remove what killed jobs left, then what earlier states of the job's raw data left, then the longest unused."""
    notes = folder / NOTES
    # Another user's entry, say, is no reason to fail a run.
    with suppress(OSError), lock(notes / "all.lock"):
        held = {lease.name.rsplit(".", 2)[0] for lease in notes.glob("*.lease") if _is_held(lease)}
        for path in folder.glob(".*.partial"):
            if (match := PARTIAL.fullmatch(path.name)) and match["entry"] not in held:
                path.unlink()
        total = 0
        for note in sorted(notes.glob("*.json"), key=lambda note: (note.stem not in held, -note.stat().st_mtime_ns)):
            try:
                entry, origin = folder / note.stem, Origin(**json.loads(note.read_bytes()))
            except (ValueError, TypeError):
                continue
            files = list(entry.glob("*")) if entry.is_dir() else [entry] * entry.exists()
            size = sum(file.stat().st_size for file in files)
            unfinished = all(file.suffix == ".partial" for file in files)
            spare = note.stem not in held and (unfinished or origin.needs is None or Path(origin.needs).exists())
            if spare and (unfinished or current.replaces(origin) or total + size > most_bytes):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink(missing_ok=True)
                note.with_suffix(".lock").unlink(missing_ok=True)
                note.unlink()
            else:
                total += size


def _is_held(lease: Path) -> bool:
    try:
        lock(lease).acquire(timeout=0).lock.release()
    except Timeout:
        return True
    lease.unlink(missing_ok=True)
    return False
