"""`results.csv`: one row a run, with everything that a report draws and none of the machine's paths."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from suite.conf.keys import FOLDER_KEYS, REPORTED_KEYS, RESULT_KEYS
from suite.core.errors import SuiteError
from suite.core.files import require_format, write_text
from suite.core.io.notes import note
from suite.core.io.numbers import is_plain_number
from suite.core.io.tables import find_layout, match_columns, read_chunks
from suite.core.report.cells import decode, encode, is_number
from suite.core.runs.record import Record

FORMAT = 1
CONFIG_KEYS = ("experiment", "study", "trial", "search", "objective", "folder", *REPORTED_KEYS)
REQUIRED_SETTINGS = ("family", "data.name", "method.name", "budget", "seed")
TEXTS = ("run", "status", "fingerprint", "method_source", "code")
FIRST_COLUMNS = ("format", "run", "status", *REQUIRED_SETTINGS)
LAST_COLUMNS = ("seconds", "fingerprint", "method_source", "code", "error")
# Each key of these fields is a column, in this order.
MAPPINGS = ("metrics", "settings", "config", "facts", "hardware", "unavailable", "replicas", "curves")
DECIMAL_COMMA = re.compile(r"-?\d+,\d+(e[+-]?\d+)?", re.IGNORECASE)


def portable(record: Record) -> Record:
    """What the file keeps of a record, so that run folders and their results.csv give the same report."""
    kept: dict[str, Any] = {
        name: {key: _whole(value) for key, value in sorted(getattr(record, name).items())} for name in MAPPINGS
    }
    kept["config"] = {key: value for key, value in kept["config"].items() if key in CONFIG_KEYS}
    if folder := _users_folder(record):
        kept["config"] = dict(sorted((kept["config"] | {"folder": folder}).items()))
    if record.is_trial:
        kept["config"] = dict(sorted(({"objective": "val/auc", "search": {}} | kept["config"]).items()))
    if record.status not in ("finished", "unfinished", "failed"):
        raise ValueError(f"the status is {record.status!r}")
    if absent := [key for key in REQUIRED_SETTINGS if key not in record.settings]:
        raise ValueError(f"{absent[0]} has no value")
    if type(kept["settings"]["seed"]) is not int:
        raise ValueError(f"the seed is {record.settings['seed']!r}")
    for name, value in {**record.metrics, "seconds": record.seconds}.items():
        if not is_number(value):
            raise ValueError(f"{name} is {value!r}, which is not a number")
    kept["metrics"] = {name: float(value) for name, value in kept["metrics"].items()}
    return replace(record, versions={}, seconds=float(record.seconds), error=_printable(record.error), **kept)


def write_results(records: Iterable[Record], path: Path) -> None:
    rows = [_row(record) for record in records]
    keyed = {column for row in rows for column in row} - {*FIRST_COLUMNS, *LAST_COLUMNS}
    middle = sorted(keyed, key=lambda column: (MAPPINGS.index(_place(column)[0]), column))
    text = io.StringIO()
    writer = csv.DictWriter(text, [*FIRST_COLUMNS, *middle, *LAST_COLUMNS], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())


def read_results(path: Path) -> list[Record]:
    # A run's curves can be longer than the default limit.
    csv.field_size_limit(2**31 - 1)
    layout = find_layout(path, (*FIRST_COLUMNS, *LAST_COLUMNS))
    own = _own_columns(layout.columns, path)
    columns = match_columns(own, layout.columns, path)
    # A spreadsheet may omit a row's empty last cells. A row that was cut off lacks `code`, and is refused for that.
    table = pd.concat(read_chunks(layout, columns, text=columns, whole_rows=False))
    table = table[[column for column in table if not _only_looks_like_a_metric(own[column], table[column])]]
    if added := [column for column in layout.columns if column and column not in table]:
        note(f"{path}: a report does not use the column{'s' * (len(added) > 1)} {', '.join(added)}.")
    names, records = [own[column] for column in table], []
    for row, cells in zip(table.index, table.to_numpy().tolist(), strict=True):
        if layout.decimal == ",":
            cells = [cell.replace(",", ".") if DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells]
        try:
            records.append(_record({name: cell for name, cell in zip(names, cells, strict=True) if cell}, path))
        except ValueError as error:
            raise SuiteError(f"{path}, row {row}: {error}.") from error
    return records


def _users_folder(record: Record) -> str:
    """The last part of its path, which is all that tells a reader one set of a user's images from another."""
    root = record.config.get("data", {}).get(FOLDER_KEYS.get(record.settings.get("data.name")))
    return _printable(PureWindowsPath(str(root or "")).name).removeprefix("..")


def _printable(text: str) -> str:
    """A file's name need not be valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def _row(record: Record) -> dict[str, str]:
    row = {"format": FORMAT, "seconds": record.seconds}
    row |= {name: getattr(record, name) for name in (*TEXTS, "error") if getattr(record, name)}
    for name in MAPPINGS:
        for key, value in getattr(record, name).items():
            row[key if _short_form(key) == name else f"{name}:{key}"] = value
    return {column: encode(value) for column, value in row.items()}


def _short_form(column: str) -> str | None:
    """The field of a column that needs no prefix: settings are named as in an override, metrics as `side/name`."""
    if column.partition(".")[0] in RESULT_KEYS:
        return "settings"
    return "metrics" if re.match(r"\w+/", column) else None


def _place(column: str) -> tuple[str, str]:
    if name := _short_form(column):
        return name, column
    name, _, key = column.partition(":")
    return name, key


def _own_columns(header: list[str], path: Path) -> dict[str, str]:
    """Each column that was written, and its name before a spreadsheet changed its case."""
    own = {}
    for column in header:
        name = column if column[:1].islower() else column.casefold()
        if name != column and name in header:
            continue
        if name != column and " " in name and _is_keyed(name) and not re.match(r"(?!test/|val/)\w+/", name):
            raise SuiteError(f"{path}: the column '{column}' seems to have been renamed. Restore its name.")
        if name in (*FIRST_COLUMNS, *LAST_COLUMNS) or _is_keyed(name):
            own[column] = name
    return own


def _is_keyed(column: str) -> bool:
    """Whether a record could have it. `data` and `method` are groups of settings, and have no column of their own."""
    name, key = _place(column)
    return name in MAPPINGS and bool(key) and column not in ("data", "method")


def _only_looks_like_a_metric(name: str, cells: pd.Series) -> bool:
    """As a user's `keep/drop` does."""
    filled = cells[cells != ""]
    return (
        _short_form(name) == "metrics"
        and not name.startswith(("test/", "val/"))
        and len(filled) > 0
        and not is_plain_number(filled).any()
    )


def _record(row: dict[str, str], path: Path) -> Record:
    values = {column: _value(column, cell) for column, cell in row.items()}
    if absent := [name for name in ("format", "run", "status", "code") if name not in values]:
        raise ValueError(f"{absent[0]} has no value")
    if not is_number(version := values.pop("format")):
        raise ValueError(f"the format is {version!r}")
    require_format(_whole(version), FORMAT, path)
    fields: dict[str, Any] = {name: str(values.pop(name, "")) for name in (*TEXTS, "error")}
    fields |= {"seconds": values.pop("seconds", 0), **{name: {} for name in MAPPINGS}}
    for column, value in values.items():
        name, key = _place(column)
        fields[name][key] = value
    return portable(Record(**fields))


def _value(column: str, cell: str) -> Any:
    try:
        return decode(cell)
    except ValueError:
        raise ValueError(f"cannot read {cell[:40]!r} in the column '{column}'") from None


def _whole(value: Any) -> Any:
    """pandas writes 160.0 for 160 in a column with gaps."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
