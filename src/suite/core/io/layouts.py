"""Where a table lies in its file, and how it is written.

The header is the first row that holds the required columns, and the separator is the one that makes it do so.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd

from suite.core.errors import SuiteError
from suite.core.io.numbers import decimal_mark
from suite.core.io.text_files import COMMENT_MARK, Uncommented, is_workbook, read_start

SEPARATORS = (",", ";", "\t", "|", " ")
SAMPLE_ROWS = 500
COUNTER_NAME = re.compile(r".*id|event.*|entry|index|row|n[or]?", re.IGNORECASE)


def never(cell: str) -> bool:
    return False


@dataclass(frozen=True)
class Layout:
    path: Path
    columns: list[str]  # as the file spells them; empty where a column has no name
    header_row: int  # counted from 1
    decimal: str | None  # see `decimal_mark`
    separator: str = ""
    encoding: str = ""
    sheet: pd.DataFrame | None = None
    sheet_name: str = ""
    is_cell: Callable[[str], bool] = never  # see `Uncommented`
    leading_comments: int = 0  # down to the header


@dataclass(frozen=True)
class _Row:
    cells: list[str]  # of a comment, without its mark
    line: str = ""
    is_comment: bool = False


def plain_name(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip()).casefold()


def best_layout(path: Path, required_columns: Sequence[str], is_cell: Callable[[str], bool]) -> Layout:
    blank = Layout(path, [], 0, ".", is_cell=is_cell)
    readings = list(_sheets(blank) if is_workbook(path) else _splittings(blank))
    wanted = {plain_name(name) for name in required_columns}
    # Spaces also lie between a title's words, so they count as separators only where nothing else does as well.
    candidates = [
        (
            len(wanted & set(map(plain_name, row.cells))),
            not row.is_comment,
            layout.separator != " ",
            sum(map(bool, row.cells)),
            -number,
            -index,
        )
        for index, (rows, layout) in enumerate(readings)
        for number, row in enumerate(rows)
        if any(row.cells)
    ]
    if not candidates:
        raise SuiteError(f"{path} is empty. It should have the columns {', '.join(required_columns)}.")
    *_, number, index = max(candidates)
    (rows, layout), number = readings[-index], -number
    if layout.sheet is not None and wanted:
        _require_one_sheet([readings[-c[-1]][1] for c in candidates if c[0] == len(wanted)], layout)
    header, below = rows[number], [row for row in rows[number + 1 :] if any(row.cells)]
    body = [row for row in below if not row.is_comment]
    if below and not body and _are_numbered_with_marks(layout, number + 1):
        body, layout = below, replace(layout, is_cell=_is_marked_number)
    names = [""] * _has_row_names(header, body, layout.separator) + header.cells
    # One more than any sampled row has, so that a cell beyond the header is seen and not dropped.
    columns = names + [""] * (1 + max([len(names), *(len(row.cells) for row in body)]) - len(names))
    cells = (cell for row in body for cell in row.cells)
    decimal = decimal_mark(cells, layout.separator) if layout.sheet is None else "."
    leading = sum(row.is_comment for row in rows[: number + 1])
    return replace(layout, columns=columns, header_row=number + 1, decimal=decimal, leading_comments=leading)


def _require_one_sheet(fitting: list[Layout], taken: Layout) -> None:
    names = {other.sheet_name: other.sheet for other in fitting if other.sheet is not None and len(other.sheet) > 1}
    if len(names) > 1 and not all(sheet.equals(taken.sheet) for sheet in names.values()):
        raise SuiteError(
            f"{taken.path} holds such a table in each of the sheets {', '.join(names)}. Save those that count as "
            "files of their own, or join them in one sheet."
        )


def _is_marked_number(cell: str) -> bool:
    return cell[1:2].isalnum()


def _are_numbered_with_marks(layout: Layout, header_row: int) -> bool:
    """As in #1, #2, where no row would be left if they were comments."""
    lines = [line for line in read_start(layout.path)[0].splitlines()[header_row:] if line.strip()]
    return all(line.startswith("#") for line in lines) and 2 * sum(map(_is_marked_number, lines)) > len(lines)


def _has_row_names(header: _Row, body: list[_Row], separator: str) -> bool:
    """R's `write.table` starts each row with a name, for which the header has no cell.

    A decimal comma or a forgotten last name also makes rows too long, so the first cells must look like R's.
    """
    width = max(position for position, name in enumerate(header.cells, 1) if name)
    names = [row.cells[0] for row in body]
    longer = all(len(row.cells) == width + 1 for row in body) and any(row.cells[-1] for row in body)
    if not (separator and longer and header.cells[0] and len(set(names)) == len(names)):
        return False
    if header.line.startswith('"') and all(row.line.startswith('"') for row in body):
        return True
    numbered = len(names) > 1 and all(map(str.isdecimal, names))
    no_decimal_commas = separator != "," or any("." in cell for row in body for cell in row.cells)
    # Under `event`, the first cells may be the events' own numbers.
    ids = [row.cells[1] for row in body]
    claimed = COUNTER_NAME.fullmatch(header.cells[0]) and not (
        all(map(str.isdecimal, ids)) and len(set(ids)) == len(ids)
    )
    return numbered and no_decimal_commas and not claimed


def _splittings(blank: Layout) -> Iterator[tuple[list[_Row], Layout]]:
    """The first rows under each separator."""
    text, encoding = read_start(blank.path)
    lines = list(islice(io.StringIO(text, newline=""), SAMPLE_ROWS))
    for separator in SEPARATORS:
        kept = Uncommented(io.StringIO("".join(lines), newline=""), separator, blank.is_cell).lines()
        reader, rows = csv.reader(kept, delimiter=separator, skipinitialspace=True), []
        for cells in reader:
            line = lines[reader.line_num - 1].strip()
            if is_comment := not cells and line.startswith("#"):
                # NumPy writes a header as a comment.
                cells = next(csv.reader([line.lstrip("#")], delimiter=separator, skipinitialspace=True))
            rows.append(_Row([cell.strip() for cell in cells], line, is_comment))
        yield rows, replace(blank, separator=separator, encoding=encoding)


def _sheets(blank: Layout) -> Iterator[tuple[list[_Row], Layout]]:
    # Given a name, the library would go by its suffix.
    with blank.path.open("rb") as file:
        sheets = pd.read_excel(file, None, header=None, dtype=str, na_filter=False, engine="calamine")
    for name, sheet in ((name, sheet) for name, sheet in sheets.items() if sheet.size):
        rows = [_Row([cell.strip() for cell in row]) for row in sheet.head(SAMPLE_ROWS).to_numpy().tolist()]
        first = sheet[0].str.strip()
        comments = [row for row in first.index[first.str.match(COMMENT_MARK)] if not blank.is_cell(first[row])]
        if len(comments) < len(sheet) - 1:
            sheet.loc[comments] = ""
        yield rows, replace(blank, sheet=sheet, sheet_name=name)
