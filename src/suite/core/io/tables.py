"""Tables as people save them: text with any common separator, encoding and compression, or a spreadsheet."""

import csv
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from suite.core.errors import SuiteError, suggest
from suite.core.io.layouts import Layout, best_layout, never, plain_name
from suite.core.io.notes import note
from suite.core.io.summary_rows import without_summaries
from suite.core.io.text_files import Uncommented, open_text

CHUNK_CELLS = 1_000_000
PARSING_ERRORS = (UnicodeError, csv.Error, pd.errors.ParserError, CalamineError)
# zipfile meets a password or an unknown method with a RuntimeError.
PACKING_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, RuntimeError)


def read_table(
    path: Path,
    required_columns: Sequence[str],
    optional_columns: Sequence[str] = (),
    whole_rows: bool = False,
    is_cell: Callable[[str], bool] = never,
) -> pd.DataFrame:
    """Those columns that the file has, under the names asked for, as stripped text indexed by the file's row numbers.

    Empty rows, summaries and comments are left out. A row whose first cell starts with # is a comment, unless
    `is_cell` accepts that cell. `attrs["decimal"]` is what `numbers.numbers` needs to know of the table.
    """
    layout = find_layout(path, required_columns, is_cell)
    names = match_columns([*required_columns, *optional_columns], layout.columns, path)
    table = pd.concat(read_chunks(layout, names.values(), text=names.values(), whole_rows=whole_rows))
    table = table.set_axis(list(names), axis="columns")
    table.attrs["decimal"] = layout.decimal
    return table


def find_layout(path: Path, required_columns: Sequence[str], is_cell: Callable[[str], bool] = never) -> Layout:
    if not path.is_file():
        raise SuiteError(
            f"{path} is a folder, and should be a table." if path.is_dir() else f"There is no file {path}."
        )
    with unreadable(path):
        layout = best_layout(path, required_columns, is_cell)
    require_columns(required_columns, layout.columns, path)
    return layout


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
    with closing(_row_widths(layout)) as widths:
        for chunk in read_cells(layout, as_text, summaries_by_value=whole_rows):
            filled = _filled(chunk.iloc[:, last:])
            if (beyond := filled.iloc[:, 1:].any(axis="columns")).any():
                raise SuiteError(
                    f"{layout.path}, row {beyond.idxmax()}: it has more cells than the header. Every column needs a "
                    "name, and a cell that holds the separator, such as a number with a decimal comma, needs quotes."
                )
            if whole_rows and layout.sheet is None:
                _refuse_short_rows(layout.path, chunk.index[~filled[last]], widths, last + 1)
            yield chunk[list(positions.values())].set_axis(list(positions), axis="columns")


def read_cells(layout: Layout, as_text: Collection[int], summaries_by_value: bool = False) -> Iterator[pd.DataFrame]:
    """The table's own rows, with all columns, which are named by their positions."""
    with unreadable(layout.path):
        chunks = (_tidied(chunk, layout.header_row + 1) for chunk in _raw_chunks(layout, as_text))
        yield from without_summaries(chunks, layout.columns, layout.path, layout.decimal, summaries_by_value)


def match_columns(wanted: Iterable[str], present: Sequence[str], source: object) -> dict[str, str]:
    """Wanted name -> the source's spelling, for those that it has. Case and spaces count only between namesakes."""
    found = {}
    for name in wanted:
        matches = [column for column in present if column == name]
        matches = matches or [column for column in present if plain_name(column) == plain_name(name)]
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


def _tidied(chunk: pd.DataFrame, first_row: int) -> pd.DataFrame:
    chunk.index += first_row
    for position in chunk.select_dtypes(exclude=["number", "bool"]).columns:
        chunk[position] = chunk[position].astype("string").fillna("").str.strip()
    used = _filled(chunk).any(axis="columns")
    return chunk if used.all() else chunk[used]


def _filled(chunk: pd.DataFrame) -> pd.DataFrame:
    filled = chunk.notna()
    words = chunk.select_dtypes(exclude=["number", "bool"]).columns
    filled[words] &= (chunk[words] != "").astype(bool)
    return filled


@contextmanager
def _text(layout: Layout) -> Iterator[Uncommented]:
    with open_text(layout.path, layout.encoding) as file:
        yield Uncommented(file, layout.separator, layout.is_cell)


def _raw_chunks(layout: Layout, as_text: Collection[int]) -> Iterator[pd.DataFrame]:
    """The rows below the header, counted from 0, with columns named by their positions."""
    if layout.sheet is not None:
        yield layout.sheet.iloc[layout.header_row :].reset_index(drop=True)
        return
    with (
        _text(layout) as text,
        pd.read_csv(
            text,
            sep=layout.separator,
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
        ) as chunks,
    ):
        for chunk in chunks:
            if text.has_quotes and layout.separator != " ":
                _refuse_swallowed_rows(chunk, layout)
            yield chunk
    if (comments := text.comments - layout.leading_comments) > 0:
        note(f"{layout.path}: left out {comments:,} line{'s' * (comments > 1)} starting with #.")


def _refuse_swallowed_rows(chunk: pd.DataFrame, layout: Layout) -> None:
    """Between two stray quotes, whole rows become the lines of one cell."""
    separators = max(position for position, name in enumerate(layout.columns) if name)
    for _, cells in chunk.select_dtypes(exclude=["number", "bool"]).items():
        words = cells.astype("string")
        for row, cell in words[words.str.contains("\n", regex=False, na=False)].items():
            # In prose, a space follows a comma.
            if 0 < separators * cell.count("\n") == cell.count(layout.separator) - cell.count(f"{layout.separator} "):
                raise SuiteError(
                    f"{layout.path}, row {row + layout.header_row + 1}: a cell starts with a quote that is closed only "
                    "in a later row. Remove it."
                )


def _row_widths(layout: Layout) -> Generator[tuple[int, int], None, None]:
    """Each row's number, and how many cells it has."""
    with unreadable(layout.path), _text(layout) as text:
        for number, row in enumerate(csv.reader(text.lines(), delimiter=layout.separator, skipinitialspace=True), 1):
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
def unreadable(path: Path) -> Iterator[None]:
    try:
        yield
    except PARSING_ERRORS + PACKING_ERRORS as error:
        raise SuiteError(f"{path} cannot be read as a table: {str(error).strip()}") from error
