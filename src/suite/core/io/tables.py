"""Tables as people save them: text with any common separator and encoding, or a spreadsheet.

The header is the first row that holds the required columns, and the separator is the one that makes it do so.
"""

import csv
import gzip
import io
import re
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
from python_calamine import CalamineError

from suite.core.errors import SuiteError, suggest
from suite.core.io.numbers import decimal_mark

SEPARATORS = (",", ";", "\t", "|", " ")
# Left to choose among all code pages, the detector takes a short Western table for a Baltic or an Asian one.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
SAMPLE_BYTES, SAMPLE_ROWS = 1 << 20, 500
CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its file, and how it is written."""

    path: Path
    columns: list[str]  # as the file spells them; empty where a column has no name
    header_row: int  # counted from 1
    decimal: str | None  # see `decimal_mark`
    separator: str = ""
    encoding: str = ""
    sheet: pd.DataFrame | None = None


def read_table(
    path: Path, required_columns: Sequence[str], optional_columns: Sequence[str] = (), whole_rows: bool = False
) -> pd.DataFrame:
    """Those columns that the file has, under the names asked for, as stripped text indexed by the file's row numbers.

    Empty rows are left out. `attrs["decimal"]` is what `table_numbers.numbers` needs to know of the table.
    """
    layout = find_layout(path, required_columns)
    names = match_columns([*required_columns, *optional_columns], layout.columns, path)
    table = pd.concat(read_chunks(layout, names.values(), text=names.values(), whole_rows=whole_rows))
    table = table.set_axis(list(names), axis="columns")
    table.attrs["decimal"] = layout.decimal
    return table


def find_layout(path: Path, required_columns: Sequence[str]) -> Layout:
    if not path.is_file():
        raise SuiteError(
            f"{path} is a folder, and should be a table." if path.is_dir() else f"There is no file {path}."
        )
    with _unreadable(path):
        readings = list(_sheets(path) if path.suffix.lower() in SPREADSHEETS else _splittings(path))
    wanted = {_plain(name) for name in required_columns}
    candidates = [
        (len(wanted & set(map(_plain, row))), sum(map(bool, row)), -number, -index)
        for index, (rows, _) in enumerate(readings)
        for number, row in enumerate(rows)
        if any(row)
    ]
    if not candidates:
        raise SuiteError(f"{path} is empty. It should have the columns {', '.join(required_columns)}.")
    # Spaces also lie between a title's words, so they count as separators only where nothing else does as well.
    *_, number, index = max(candidates, key=lambda c: (c[0], readings[-c[3]][1].get("separator") != " ", *c[1:]))
    (rows, written), number = readings[-index], -number
    require_columns(required_columns, rows[number], path)
    body = rows[number + 1 :]
    # One more than any sampled row has, so that a cell beyond the header is seen and not dropped.
    columns = rows[number] + [""] * (1 + max(map(len, rows[number:])) - len(rows[number]))
    cells = (cell for row in body for cell in row)
    decimal = "." if "sheet" in written else decimal_mark(cells, written["separator"])
    return Layout(path, columns, number + 1, decimal, **written)


def read_chunks(
    layout: Layout, columns: Iterable[str], text: Collection[str] = (), whole_rows: bool = False
) -> Iterator[pd.DataFrame]:
    """`columns` as the file spells them. One that is not in `text` may come as numbers, with NaN in its empty cells.

    People who type a table omit a row's empty last cells. `whole_rows` is for tables where that means lost values.
    """
    positions = {name: layout.columns.index(name) for name in columns}
    last = max(position for position, name in enumerate(layout.columns) if name)
    # Where 1.234 could mean a thousand, the parser must not read numbers by itself.
    as_text = [position for name, position in positions.items() if name in text or layout.decimal != "."]
    with _unreadable(layout.path), closing(_row_widths(layout)) as widths:
        for chunk in _raw_chunks(layout, as_text):
            chunk.index += layout.header_row + 1
            words = chunk.select_dtypes(exclude=["number", "bool"]).columns
            for position in words:
                chunk[position] = chunk[position].astype("string").fillna("").str.strip()
            filled = chunk.notna()
            filled[words] = (chunk[words] != "").astype(bool)
            if (beyond := filled.iloc[:, last + 1 :].any(axis="columns")).any():
                raise SuiteError(
                    f"{layout.path}, row {beyond.idxmax()}: it has more cells than the header. A cell that holds the "
                    "separator, such as a number with a decimal comma, needs quotes."
                )
            used = filled.any(axis="columns")
            if whole_rows and layout.sheet is None:
                _refuse_short_rows(layout.path, chunk.index[used & ~filled[last]], widths, last + 1)
            yield chunk.loc[used, list(positions.values())].set_axis(list(positions), axis="columns")


def match_columns(wanted: Iterable[str], present: Sequence[str], source: object) -> dict[str, str]:
    """Wanted name -> the source's spelling, for those that it has. Case and spaces count only between namesakes."""
    found = {}
    for name in wanted:
        matches = [column for column in present if column == name]
        matches = matches or [column for column in present if _plain(column) == _plain(name)]
        if len(matches) > 1:
            raise SuiteError(f"{source} has {len(matches)} columns called '{name}'. Rename all but one.")
        if matches:
            found[name] = matches[0]
    return found


def require_columns(wanted: Collection[str], present: Sequence[str], source: object) -> dict[str, str]:
    found = match_columns(wanted, present, source)
    if missing := [name for name in wanted if name not in found]:
        names = [name for name in present if name]
        shown = ", ".join(name[:40] for name in names[:60]) + ", ..." * (len(names) > 60)
        others = "".join(f" or '{name}'" for name in missing[1:])
        raise SuiteError(
            f"{source} has no column '{missing[0]}'{others}.{suggest(missing[0], names)} Its columns are: {shown}."
        )
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()


def _splittings(path: Path) -> Iterator[tuple[list[list[str]], dict]]:
    """The first rows under each separator."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES) + file.readline()
        # A line of UTF-16 ends one byte later.
        sample += file.read(1) if b"\0" in sample[-2:] and len(sample) % 2 else b""
    matches = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=0.9)
    if not matches:
        raise SuiteError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
    # Valid UTF-8 is no accident, though a short table can look more like a language in another encoding.
    unicode = b"\0" not in sample and any({"ascii", "utf_8"} & {*match.could_be_from_charset} for match in matches)
    encoding = "utf-8-sig" if unicode else matches[0].encoding
    # NumPy writes a header as a comment.
    lines = [line.removeprefix("#") for line in islice(io.StringIO(sample.decode(encoding), newline=""), SAMPLE_ROWS)]
    for separator in SEPARATORS:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        yield [[cell.strip() for cell in row] for row in rows], {"separator": separator, "encoding": encoding}


def _sheets(path: Path) -> Iterator[tuple[list[list[str]], dict]]:
    for sheet in pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="calamine").values():
        yield [[cell.strip() for cell in row] for row in sheet.head(SAMPLE_ROWS).to_numpy().tolist()], {"sheet": sheet}


def _raw_chunks(layout: Layout, as_text: list[int]) -> Iterator[pd.DataFrame]:
    """The rows below the header, counted from 0, with columns named by their positions."""
    if layout.sheet is not None:
        yield layout.sheet.iloc[layout.header_row :].reset_index(drop=True)
        return
    with pd.read_csv(
        layout.path,
        sep=layout.separator,
        encoding=layout.encoding,
        skiprows=layout.header_row,
        header=None,
        names=range(len(layout.columns)),
        index_col=False,
        dtype=dict.fromkeys(as_text, "string"),
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        chunksize=max(1, CHUNK_CELLS // len(layout.columns)),
    ) as chunks:
        yield from chunks


def _row_widths(layout: Layout) -> Generator[tuple[int, int], None, None]:
    """Each row's number, and how many cells it has."""
    with (gzip.open if layout.path.suffix == ".gz" else open)(
        layout.path, "rt", encoding=layout.encoding, newline=""
    ) as file:
        for number, row in enumerate(csv.reader(file, delimiter=layout.separator, skipinitialspace=True), 1):
            # A space at the end of a line starts no cell.
            yield number, len(row) - (layout.separator == " " and row[-1:] == [""])


def _refuse_short_rows(path: Path, suspects: Iterable[int], widths: Iterator[tuple[int, int]], needed: int) -> None:
    """pandas pads a short row, so the cells are counted where the last is empty. `widths` is read only that far."""
    for suspect in suspects:
        if (width := next(width for number, width in widths if number == suspect)) < needed:
            raise SuiteError(
                f"{path}, row {suspect}: it ends after {width} of the header's {needed} cells. The file may be cut "
                "off. If it is whole, write NA in the cells that have no value, or remove the row."
            )


@contextmanager
def _unreadable(path: Path) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, csv.Error, pd.errors.ParserError, CalamineError, gzip.BadGzipFile, EOFError) as error:
        raise SuiteError(f"{path} cannot be read as a table: {str(error).strip()}") from error
