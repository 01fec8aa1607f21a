"""A folder that is divided into train/ and test/, each with one subfolder an identity."""

from collections.abc import Sequence
from dataclasses import dataclass

TRAINING = {"train", "training"}
TEST = {"test", "testing"}
VALIDATION = {"val", "valid", "validation", "dev"}


@dataclass(frozen=True)
class Parts:
    """By their folders' names. Both are empty for a folder that is not divided."""

    every: frozenset[str] = frozenset()
    tested: frozenset[str] = frozenset()

    def place(self, name: str) -> str:
        """A file's path within its part."""
        top, slash, rest = name.partition("/")
        return rest if slash and top in self.every else name

    def is_tested(self, name: str) -> bool:
        return "/" in name and name.partition("/")[0] in self.tested

    @property
    def tested_title(self) -> str:
        return " and ".join(f"{folder}/" for folder in sorted(self.tested))


def find_parts(names: Sequence[str]) -> Parts:
    """Validation images are trained on if there is a test part, and otherwise stand in for it."""
    tops = {name.partition("/")[0] for name in names if "/" in name}
    nested = {name.partition("/")[0] for name in names if name.count("/") > 1}
    training, test, validation = (
        frozenset(top for top in tops if _word(top) in words) for words in (TRAINING, TEST, VALIDATION)
    )
    # Among other subfolders, a lone train/ may hold pictures of trains.
    if not training & nested or not (test or validation or tops == training):
        return Parts()
    return Parts(training | test | validation, test or validation)


def _word(folder: str) -> str:
    """As in Train, train_set and `training images`."""
    word = folder.lower()
    for ending in ("set", "data", "images"):
        word = word.removesuffix(ending).rstrip("_- ")
    return word
