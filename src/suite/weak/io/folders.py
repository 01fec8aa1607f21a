"""Which files a folder or a glob stands for. A file that could hold events is read, or else named."""

import glob
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import takewhile
from pathlib import Path

from suite.core.errors import SuiteError
from suite.core.io.notes import note
from suite.weak.io.base import Source

# These must be tables. A file of another name is one if its content says so.
TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet", ".pq", ".h5", ".hdf5", ".hdf", ".root", ".xlsx")
# Hidden files, an editor's lock, and what Spark, Dask and macOS keep beside the data.
BOOKKEEPING = re.compile(r"\..*|~\$.*|_SUCCESS|_(common_)?metadata|_temporary|_(started|committed)_.*|__MACOSX")
LEFTOVER = re.compile(r".*(~|\.(bak|backup|old|orig|tmp|temp|part|partial|crdownload))", re.IGNORECASE)
MOST_NAMED = 10


def matches(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.exists():
        return [path]
    found = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    return sorted(path for path in found if not BOOKKEEPING.fullmatch(path.name))


def event_files(pattern: str, holds_events: Callable[[Path], bool]) -> dict[Path, tuple[str, ...]]:
    """Each file, and the folders between it and the part of `pattern` that is spelled out."""
    named = Path(pattern).expanduser()
    fixed = named.parts if named.exists() else list(takewhile(lambda part: part == glob.escape(part), named.parts))
    files: dict[Path, tuple[str, ...]] = {}
    left_out: list[Path] = []
    for match in matches(pattern):
        for file in _in_folder(match, holds_events, left_out, set()) if match.is_dir() else [match]:
            files[file] = file.parts[len(fixed) : -1]
    if not named.exists():
        # Grid tools number a file's attempts, as in b.root.1.
        left_out += matches(f"{pattern}.[0-9]*")
    if names := [str(path) for path in dict.fromkeys(left_out) if path not in files]:
        more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        note(f"{pattern} is read without {', '.join(names[:MOST_NAMED])}{more}. Name any that holds further events.")
    return files


def without_copies(sources: list[Source], digest: Callable[[Source, bool], object]) -> list[Source]:
    """A second download, a job's second attempt, an archive or a converted file would double its events.

    Only a file with an unusual name, or a namesake as in a.csv and a.parquet, is compared with its folder's others.
    `digest` is of a source's start, or of the whole.
    """
    digest, stems = cache(digest), Counter(_stem(source.path) for source in sources)
    unusual = {source for source in sources if source.path.suffix.lower() not in TABLE_SUFFIXES}
    suspects = unusual | {source for source in sources if stems[_stem(source.path)] > 1}
    sizes, folders = Counter(source.path.parent for source in sources), {source.path.parent for source in suspects}
    by_start: dict[object, list[Source]] = {}
    copies = set()
    for source in sorted(sources, key=lambda source: (source in suspects, source in unusual)):
        if (folder := source.path.parent) in folders and sizes[folder] > 1:
            alike = by_start.setdefault((folder, digest(source, False)), [])
            same = (other for other in alike if source in suspects and digest(other, True) == digest(source, True))
            if original := next(same, None):
                note(f"{source.path} holds the same events as {original.path.name}, and is left out.")
                copies.add(source)
            else:
                alike.append(source)
    return [source for source in sources if source not in copies]


def _stem(path: Path) -> Path:
    return _stem(path.with_suffix("")) if path.suffix.lower() in TABLE_SUFFIXES else path


def _in_folder(folder: Path, holds_events: Callable[[Path], bool], left_out: list[Path], seen: set[Path]) -> list[Path]:
    """Subfolders count if they are parts of one table, or if the folder has no tables of its own."""
    seen.add(folder.resolve())
    if (folder / "_delta_log").is_dir():
        raise SuiteError(f"{folder} is a Delta table, whose files include deleted rows. Export it as plain Parquet.")
    entries = sorted(entry for entry in folder.iterdir() if not BOOKKEEPING.fullmatch(entry.name))
    files = [entry for entry in entries if entry.suffix.lower() in TABLE_SUFFIXES and not entry.is_dir()]
    others = [entry for entry in entries if entry.suffix.lower() not in TABLE_SUFFIXES and entry.is_file()]
    files += [file for file in others if not LEFTOVER.fullmatch(file.name) and holds_events(file)]
    left_out += sorted(set(others) - set(files))
    has_tables = bool(files)
    for inner in filter(Path.is_dir, entries):
        if has_tables and "=" not in inner.name and inner.suffix.lower() not in TABLE_SUFFIXES:
            left_out.append(inner)
        elif inner.resolve() not in seen:
            files += _in_folder(inner, holds_events, left_out, seen)
    return sorted(files)
