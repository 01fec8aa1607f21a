"""LFW's lists of pairs, as the official text files or as Kaggle's CSV files."""

import re
from pathlib import Path

from suite.core.errors import SuiteError

FOLDS = 10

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


def read_folds(path: Path) -> list[list[Pair]]:
    """View 2's folds, which the file marks by nothing but the order of its rows."""
    pairs = _read_file(path)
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


def read_pairs(files: list[Path]) -> list[Pair]:
    """Sorted, so that the order of the rows changes nothing."""
    pairs = sorted(pair for file in files for pair in _read_file(file))
    matched = sum(first[0] == second[0] for first, second in pairs)
    if not pairs or 2 * matched != len(pairs):
        raise SuiteError(
            f"{' and '.join(map(str, files))}: {matched} matched and {len(pairs) - matched} mismatched pairs, "
            "where LFW has as many of one as of the other. Is a file cut short?"
        )
    return pairs


def _read_file(path: Path) -> list[Pair]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise SuiteError(f"{path} is not UTF-8 text: save it as UTF-8.") from error
    pairs: list[Pair] = []
    for number, line in enumerate(lines, start=1):
        match [cell.removesuffix(".0") for cell in re.findall(r'[^\s,;|"]+', line)]:
            case [name, first, second] if (first + second).isdecimal():
                pairs.append(((name, int(first)), (name, int(second))))
            case [name, first, other, second] if (first + second).isdecimal():
                pairs.append(((name, int(first)), (other, int(second))))
            # Above the first pair may stand the counts of folds and pairs, a title or the column names.
            case [folds, count] if not pairs and (folds + count).isdecimal():
                pass
            case [_, *rest] if pairs or any(cell.isdecimal() for cell in rest):
                raise SuiteError(f"{path}, line {number}: '{line}' is neither `name 1 2` nor `name 1 other 2`.")
    return pairs
