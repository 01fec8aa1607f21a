"""A user's table of pairs: `first,second,same`, where an empty `same` means unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from suite.core.errors import SuiteError
from suite.core.tables import read_table
from suite.verification.image_files import Finder

SIDES = ("first", "second")
YES = ("1", "1.0", "1,0", "1.00", "1,00", "true", "t", "yes", "y", "same", "match")
NO = ("0", "0.0", "0,0", "0.00", "0,00", "false", "f", "no", "n", "different")
ANSWERS: dict[str, bool | None] = {"": None} | dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
MOST_NAMED = 20


@dataclass(frozen=True)
class PairTable:
    path: Path
    root: Path  # the folder in which its names were found
    rows: list[int]  # as the file counts them
    written: list[tuple[str, str]]
    files: list[tuple[str, str]]  # from `root`, as the disk spells them
    same: list[bool | None]

    def where(self, *indices: int) -> str:
        rows = ", ".join(str(self.rows[index]) for index in indices)
        return f"{self.path}, row{'s' * (len(indices) > 1)} {rows}"


def read_pair_table(path: Path, roots: Sequence[Path], labeled: bool) -> PairTable:
    """The names are looked up in the first of `roots` that holds any of them. Unless `labeled`, `same` is ignored."""
    table = read_table(path, [*SIDES, "same"] if labeled else SIDES)
    if table.empty:
        raise SuiteError(f"{path} has a header and no pairs.")
    rows, written = table.index.tolist(), list(zip(*(table[side].tolist() for side in SIDES), strict=True))
    answers = table["same"].tolist() if labeled else [""] * len(rows)
    _refuse(
        path,
        [
            f"row {row}: `same` is '{answer}'; write yes or no (or 1 or 0), or leave it empty if it is unknown"
            for row, answer in zip(rows, answers, strict=True)
            if answer.casefold() not in ANSWERS
        ]
        + [
            f"row {row}: `{SIDES[pair.index('')]}` is empty"
            for row, pair in zip(rows, written, strict=True)
            if "" in pair
        ],
    )
    first_row: dict[str, int] = {}
    for row, pair in zip(rows, written, strict=True):
        for name in pair:
            first_row.setdefault(name, row)
    root, files = _look_up(list(first_row), roots)
    places = " or ".join(dict.fromkeys(map(str, [root] if files else roots)))
    _refuse(
        path, [f"row {row}: there is no {name} in {places}" for name, row in first_row.items() if name not in files]
    )
    found = [(files[first], files[second]) for first, second in written]
    return PairTable(path, root, rows, written, found, [ANSWERS[answer.casefold()] for answer in answers])


def _look_up(names: list[str], roots: Sequence[Path]) -> tuple[Path, dict[str, str]]:
    files: dict[str, str] = {}
    for root in roots:
        finder = Finder(root, names)
        files = {name: file for name in names if (file := finder.find(name))}
        # A whole path is found from anywhere, and so tells nothing about the root.
        if len(files) == len(names) or any(not Path(name).is_absolute() for name in files):
            return root, files
    return roots[0], files


def _refuse(path: Path, problems: list[str]) -> None:
    if len(problems) == 1:
        raise SuiteError(f"{path}, {problems[0]}.")
    if problems:
        more = [f"and {len(problems) - MOST_NAMED} more"] if len(problems) > MOST_NAMED else []
        raise SuiteError("\n  ".join([f"{path} has {len(problems)} problems:", *problems[:MOST_NAMED], *more]))
