"""Collecting runs from any number of run folders and results.csv files."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from suite.core.errors import SuiteError
from suite.core.report.groups import preferred, split_by
from suite.core.report.results_csv import REQUIRED_SETTINGS, portable, read_results
from suite.core.runs.record import PENDING, RESULT, Record, read_record


def load_records(inputs: Iterable[Path]) -> list[Record]:
    """Every run once, in a fixed order, with what results.csv keeps of it."""
    return [preferred(copies) for copies in load_copies(inputs)]


def load_copies(inputs: Iterable[Path]) -> list[list[Record]]:
    """For each run, its records in the order of `inputs`."""
    found = [(json.dumps(record.settings), record) for path in inputs for record in _read(path)]
    # A run that could not read its data is settled by any attempt with the same settings that could.
    with_data = {settings for settings, record in found if record.fingerprint}
    kept = [(settings, record) for settings, record in found if record.fingerprint or settings not in with_data]
    runs = split_by(kept, lambda item: _position(*item))
    return [[record for _, record in runs[position]] for position in sorted(runs)]


def _position(settings: str, record: Record) -> tuple[str, ...]:
    names = (str(record.settings[key]) for key in REQUIRED_SETTINGS if key != "seed")
    return (*names, settings, record.fingerprint, record.method_source)


def _read(path: Path) -> list[Record]:
    if not path.exists():
        raise SuiteError(f"{path} does not exist.")
    if path.is_dir():
        records = [_read_json(file) for file in _record_files(path)]
    else:
        records = [_read_json(path)] if path.name in (RESULT, PENDING) else read_results(path)
    if not records:
        table = path / "results.csv"
        raise SuiteError(f"{path} holds no runs." + (f" To read its table, name {table}." if table.exists() else ""))
    return records


def _record_files(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for folder, children, files in os.walk(root, onerror=refuse):
        children[:] = sorted(set(children) - {".sweeps"})
        if name := next((name for name in (RESULT, PENDING) if name in files), None):
            yield Path(folder, name)


def _read_json(path: Path) -> Record:
    try:
        return portable(read_record(path))
    except (ValueError, TypeError, AttributeError) as error:
        raise SuiteError(f"{path} is damaged: {error}.") from error
