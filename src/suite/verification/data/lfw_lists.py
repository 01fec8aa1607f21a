"""LFW's lists of pairs, as the official text files or as Kaggle's CSV files."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from suite.core.errors import SuiteError
from suite.core.io.summary_rows import TOTAL
from suite.core.io.tables import find_layout, read_cells, unreadable
from suite.core.io.text_files import open_text, read_start

FOLDS = 10
NUMBER_COLUMNS = ("imagenum1", "imagenum2")

Photo = tuple[str, int]  # a person's name, and the number of the photo
Pair = tuple[Photo, Photo]


def find_list(root: Path, side: str) -> list[Path] | None:
    """The files that hold View 1's `Train` or `Test` pairs."""
    for folder in (root, root / "kaggle"):
        for names in ([f"pairsDev{side}.txt"], [f"matchpairsDev{side}.csv", f"mismatchpairsDev{side}.csv"]):
            if all((folder / name).is_file() for name in names):
                return [folder / name for name in names]
    return None


def find_folds(root: Path) -> Path | None:
    """The file that holds View 2's pairs."""
    paths = (folder / name for folder in (root, root / "kaggle") for name in ("pairs.txt", "pairs.csv"))
    return next(filter(Path.is_file, paths), None)


def read_folds(path: Path, has_photo: Callable[[Photo], bool] = bool) -> list[list[Pair]]:
    """View 2's folds, which the file marks by nothing but the order of its rows."""
    pairs = _read_file(path, has_photo)
    size = len(pairs) // FOLDS
    folds = [sorted(pairs[fold * size : (fold + 1) * size]) for fold in range(FOLDS)]
    people = [{name for pair in fold for name, _ in pair} for fold in folds]
    balanced = all(2 * sum(first[0] == second[0] for first, second in fold) == size for fold in folds)
    if not size or len(pairs) % FOLDS or not balanced or sum(map(len, people)) > len(set().union(*people)):
        raise SuiteError(
            f"{path}: its {len(pairs)} pairs are not {FOLDS} equal folds of different people, each half matched. "
            "Was the file cut short, or sorted?"
        )
    return folds


def read_pairs(files: list[Path], has_photo: Callable[[Photo], bool] = bool) -> list[Pair]:
    """Sorted, so that the order of the rows changes nothing."""
    pairs = sorted(pair for file in files for pair in _read_file(file, has_photo))
    matched = sum(first[0] == second[0] for first, second in pairs)
    if not pairs or 2 * matched != len(pairs):
        raise SuiteError(
            f"{' and '.join(map(str, files))}: {matched} matched and {len(pairs) - matched} mismatched pairs, "
            "where LFW has as many of one as of the other. Is a file cut short?"
        )
    return pairs


def _read_file(path: Path, has_photo: Callable[[Photo], bool]) -> list[Pair]:
    try:
        layout = find_layout(path, NUMBER_COLUMNS)
    except SuiteError:
        return _parse(path, _bare_rows(path))
    table = pd.concat(read_cells(layout, range(len(layout.columns))))
    readings = [table[order].to_numpy().tolist() for order in _column_orders(layout.columns, table)]
    pairs = [_parse(path, zip(table.index, rows, strict=True)) for rows in readings]
    # Only the photos can tell which of two columns called `name` goes with which number.
    if pairs[1:] and not all(has_photo(photo) for pair in pairs[0] for photo in pair):
        return max(pairs, key=lambda own: sum(has_photo(photo) for pair in own for photo in pair))
    return pairs[0]


def _column_orders(header: list[str], table: pd.DataFrame) -> list[list[int]]:
    """The positions of `name 1 2` or `name 1 other 2`, the likelier order first."""
    plain = [name.casefold() for name in header][: table.shape[1]]
    first, second = map(plain.index, NUMBER_COLUMNS)
    names = [position for position, name in enumerate(plain) if re.fullmatch(r"name[._ ]?[12]?", name)]
    if len(names) == 2:
        one, other = sorted(names if first < second else names[::-1], key=plain.__getitem__)
        return [[one, first, other, second], [other, first, one, second]]
    # In pairs.csv, a mismatch has the other name under imagenum2, and its number in a column with no name.
    mismatched = ~table[second].str.fullmatch(r"[\d.]*")
    unnamed = [position for position, name in enumerate(plain) if not name or name.startswith("unnamed:")]
    last = max(unnamed, key=lambda position: ((table[position] != "") == mismatched).sum(), default=None)
    return [[*names[:1], first, second, *([last] if last is not None and mismatched.any() else [])]]


def _bare_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The official files have no header."""
    with unreadable(path), open_text(path, read_start(path)[1]) as file:
        lines = list(file)
    return ((number, re.findall(r'[^\s,;|"]+', line)) for number, line in enumerate(lines, start=1))


def _parse(path: Path, rows: Iterable[tuple[int, list[str]]]) -> list[Pair]:
    pairs: list[Pair] = []
    for number, cells in rows:
        match [cell.removesuffix(".0") for cell in cells if cell]:
            case [start, *_] if start.startswith("#") or re.fullmatch(f"{TOTAL}:?", start, re.IGNORECASE):
                pass
            case [name, first, second] if (first + second).isdecimal():
                pairs.append(((name, int(first)), (name, int(second))))
            case [name, first, other, second] if (first + second).isdecimal():
                pairs.append(((name, int(first)), (other, int(second))))
            # Above the first pair may stand the counts of folds and pairs, a title or the column names.
            case [folds, count] if not pairs and (folds + count).isdecimal():
                pass
            case [_, *rest] if pairs or any(cell.isdecimal() for cell in rest):
                line = " ".join(filter(None, cells))
                raise SuiteError(f"{path}, line {number}: '{line}' is neither `name 1 2` nor `name 1 other 2`.")
    return pairs
