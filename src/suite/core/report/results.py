"""Collecting runs from any number of run folders and results.csv files."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from suite.core.errors import SuiteError
from suite.core.report.cells import is_number
from suite.core.report.groups import preferred, split_by
from suite.core.report.results_csv import REQUIRED_SETTINGS, TEXTS, portable, read_results
from suite.core.runs.record import PENDING, RESULT, Record, read_record


def load_records(inputs: Iterable[Path]) -> list[Record]:
    """Every run once, in a fixed order, with what results.csv keeps of it. A run that cannot be read is an error."""
    runs, unread = load_copies(inputs)
    if unread:
        raise SuiteError(unread[0])
    return [preferred(copies) for copies in runs]


def load_copies(inputs: Iterable[Path]) -> tuple[list[list[Record]], list[str]]:
    """For each run, its records in the order of `inputs`; and a sentence on each run that could not be read."""
    unread: list[str] = []
    found = [(json.dumps(record.settings), record) for path in inputs for record in _read(path, unread)]
    if unread and not found:
        raise SuiteError(unread[0])
    # A run that could not read its data is settled by any attempt with the same settings that could.
    with_data = {settings for settings, record in found if record.fingerprint}
    kept = [(settings, record) for settings, record in found if record.fingerprint or settings not in with_data]
    runs = split_by(kept, lambda item: _position(*item))
    return [[record for _, record in runs[position]] for position in sorted(runs)], unread


def _position(settings: str, record: Record) -> tuple[str, ...]:
    names = (str(record.settings[key]) for key in REQUIRED_SETTINGS if key != "seed")
    return (*names, settings, record.fingerprint, record.method_source)


def _read(path: Path, unread: list[str]) -> list[Record]:
    if not path.exists():
        raise SuiteError(f"{path} does not exist.")
    found = list(_read_runs(path)) if path.is_dir() or path.name in (RESULT, PENDING) else [*read_results(path)]
    if not found:
        table = path / "results.csv"
        raise SuiteError(f"{path} holds no runs." + (f" To read its table, name {table}." if table.exists() else ""))
    unread += [cause for cause in found if isinstance(cause, str)]
    return [record for record in found if isinstance(record, Record)]


def _read_runs(root: Path) -> Iterator[Record | str]:
    """Each run's record, or why it has none."""
    errors: list[OSError] = []
    if root.is_file():
        yield _read_json(root)
        return
    for folder, children, files in os.walk(root, onerror=errors.append):
        children[:] = sorted(set(children) - {".sweeps"})
        if name := next((name for name in (RESULT, PENDING) if name in files), None):
            yield _read_json(Path(folder, name))
    yield from (f"{_short(Path(error.filename))} cannot be read ({error.strerror})." for error in errors)


def _read_json(path: Path) -> Record | str:
    try:
        record = read_record(path)
        if not all(isinstance(getattr(record, name), str) for name in TEXTS):
            raise ValueError(f"one of {', '.join(TEXTS)} is no text")
        if not all(is_number(value) for values in record.replicas.values() for value in values):
            raise ValueError("a replica's value is not a number")
        return portable(record)
    except SuiteError as error:
        return str(error).replace(str(path), _short(path))
    except OSError as error:
        return f"{_short(path)} cannot be read ({error.strerror})."
    except (ValueError, TypeError, AttributeError) as error:
        return f"{_short(path)} is damaged: {error}."


def _short(path: Path) -> str:
    """A report is passed on, so it names a run's own folders and none above them."""
    return os.fsencode(Path(*path.parts[-3:])).decode(errors="backslashreplace")
