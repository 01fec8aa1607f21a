"""A user's table of pairs: `first,second,same`, where an empty `same` means unknown."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from suite.core.errors import SuiteError
from suite.core.io.tables import read_table
from suite.verification.io.finder import Finder

SIDES = ("first", "second")
YES = ("1", "true", "t", "yes", "y", "same", "match")
NO = ("0", "false", "f", "no", "n", "different")
# As in 1.0, 1,00 and NumPy's 1.000000000000000000e+00.
NEEDLESS_ZEROS = re.compile(r"(?<=^[01])([.,]0+)?(e[+-]?0+)?$")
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


def read_pair_table(path: Path, roots: Sequence[Path], labeled: bool, root_option: str) -> PairTable:
    """The names are looked up in the first of `roots` that holds any of them. Unless `labeled`, `same` is ignored.

    `root_option` is how the user names another root.
    """

    def is_file(name: str) -> bool:
        """A row that starts with # is otherwise a comment. Unlike `Path`'s, this test bears a name of any length."""
        return any(os.path.isfile(root / name.replace("\\", "/")) for root in roots)  # noqa: PTH113

    table = read_table(path, [*SIDES, "same"] if labeled else SIDES, is_cell=is_file)
    if table.empty:
        raise SuiteError(f"{path} has a header and no pairs.")
    rows, written = table.index.tolist(), list(zip(*(table[side].tolist() for side in SIDES), strict=True))
    answers = table["same"].tolist() if labeled else [""] * len(rows)
    plain = {answer: NEEDLESS_ZEROS.sub("", answer.casefold()) for answer in set(answers)}
    problems, first_row = [], dict[str, int]()
    for row, pair, answer in zip(rows, written, answers, strict=True):
        if plain[answer] not in ANSWERS:
            advice = "write yes or no (or 1 or 0), or leave it empty if it is unknown"
            problems.append(f"row {row}: `same` is '{answer}'; {advice}")
        if "" in pair:
            problems.append(f"row {row}: `{SIDES[pair.index('')]}` is empty")
        for name in pair:
            first_row.setdefault(name, row)
    _refuse(path, problems)
    root, files = _look_up(list(first_row), roots)
    places = " or ".join(dict.fromkeys(map(str, [root] if files else roots)))
    _refuse(
        path,
        [f"row {row}: there is no {name} in {places}" for name, row in first_row.items() if name not in files],
        f"\nIf the table's paths start from another folder, name it with {root_option}.",
    )
    found = [(files[first], files[second]) for first, second in written]
    return PairTable(path, root, rows, written, found, [ANSWERS[plain[answer]] for answer in answers])


def _look_up(names: list[str], roots: Sequence[Path]) -> tuple[Path, dict[str, str]]:
    files: dict[str, str] = {}
    for root in roots:
        # The later roots are guesses, where /batch2/anna/1.png must not be taken for the training image anna/1.png.
        finder = Finder(root, names, any_former_name=root == roots[0])
        files = {name: file for name in names if (file := finder.find(name))}
        if len(files) == len(names) or any(map(finder.depends_on_root, files)):
            return root, files
    return roots[0], files


def _refuse(path: Path, problems: list[str], advice: str = "") -> None:
    if len(problems) == 1:
        raise SuiteError(f"{path}, {problems[0]}.{advice}")
    if problems:
        more = [f"and {len(problems) - MOST_NAMED} more"] if len(problems) > MOST_NAMED else []
        raise SuiteError("\n  ".join([f"{path} has {len(problems)} problems:", *problems[:MOST_NAMED], *more]) + advice)
