"""All that can be learnt about a user's data without decoding an image, so that mistakes show at once."""

import re
from collections import Counter
from pathlib import Path

from suite.core.errors import SuiteError
from suite.verification.data.user.labels import find_hard_negatives, folder_of
from suite.verification.data.user.parts import Parts, find_parts
from suite.verification.data.user.plan import FEWEST_IDENTITIES
from suite.verification.io.comparisons import PairTable, read_pair_table
from suite.verification.io.listing import Listing, list_images

# As CEDAR and BHSig260 name them.
LIKE_A_FORGERY = re.compile(r"forg|fake|[-_]f[-_](?=\d)", re.IGNORECASE)


class UserFiles:
    def __init__(
        self,
        root: Path,
        pairs: Path | None,
        test_pairs: Path | None,
        hard_pairs: Path | None,
        hard_negatives: list[str] | None,
        listing: Listing | None = None,
    ) -> None:
        """`hard_negatives` are patterns; None takes the usual ones. `listing` stands in for the folder's."""
        self.root = root
        listing = listing or list_images(root)
        self.pairs = self._table(pairs, labeled=True)
        self.test_pairs = self._table(test_pairs, labeled=True)
        self.hard_pairs = self._table(hard_pairs, labeled=False)
        if self.test_pairs and None in self.test_pairs.same:
            where = self.test_pairs.where(self.test_pairs.same.index(None))
            raise SuiteError(f"{where}: `same` is empty, and a test pair needs a label.")
        tables = [table for table in (self.pairs, self.test_pairs, self.hard_pairs) if table]
        self.names = sorted({*listing.images, *(name for table in tables for pair in table.files for name in pair)})
        if not self.names:
            raise SuiteError(f"Found no images in {root}.")
        self.tested = {name for pair in self.test_pairs.files for name in pair} if self.test_pairs else set()
        self.parts = Parts() if self.pairs else find_parts(self.names)
        self.tested |= set(filter(self.parts.is_tested, self.names))
        self.others = [name for name in listing.others if not any(_is_file(root / name, t.path) for t in tables)]
        self.places = {name: self.parts.place(name) for name in self.names}
        self.folders = {name: folder_of(place) for name, place in self.places.items()}
        by_place = find_hard_negatives(list(self.places.values()), hard_negatives)
        # In the order of the patterns, which decides the genuine image that each is set beside.
        order = {place: number for number, place in enumerate(by_place)}
        hard = sorted((name for name in self.names if self.places[name] in order), key=lambda n: order[self.places[n]])
        self.imitated = {name: by_place[self.places[name]] for name in hard}
        folders = {folder for name, folder in self.folders.items() if name not in self.imitated}
        # These imitate no folder. With a table they are ordinary images, and otherwise they are left out.
        self.strays = sorted(name for name, folder in self.imitated.items() if folder not in folders)
        if self.pairs is not None:
            self.imitated = {name: folder for name, folder in self.imitated.items() if folder in folders}
            self.strays = []
            return
        _refuse_a_root_too_high(root, self.genuine(), self.parts)
        if hard_negatives is None:
            _refuse_undeclared_forgeries([self.places[name] for name in self.genuine()])

    def genuine(self) -> list[str]:
        """The files that their folder labels."""
        return [name for name, folder in self.folders.items() if folder and name not in self.imitated]

    def _table(self, path: Path | None, labeled: bool) -> PairTable | None:
        if path is None:
            return None
        in_root = not path.exists() and (self.root / path).exists()
        return read_pair_table(self.root / path if in_root else path, [self.root], labeled, "data.root")


def _is_file(path: Path, file: Path) -> bool:
    return path.exists() and path.samefile(file)


def _refuse_a_root_too_high(root: Path, names: list[str], parts: Parts) -> None:
    """As an archive leaves it, with one more folder around the identities."""
    if parts.every or len({folder_of(name) for name in names}) >= FEWEST_IDENTITIES:
        return
    inner = Counter(folder.rpartition("/")[0] for folder in {name.rpartition("/")[0] for name in names})
    for folder, count in inner.most_common():
        if folder and count >= FEWEST_IDENTITIES:
            above = folder.rpartition("/")[0]
            is_divided = above and find_parts([name.removeprefix(f"{above}/") for name in names]).every
            raise SuiteError(
                f"Too few identities: each subfolder of {root} is one, and a run needs {FEWEST_IDENTITIES}. If they "
                f'are the {count} subfolders of {folder}/, give "data.root={root / (above if is_divided else folder)}".'
            )


def _refuse_undeclared_forgeries(names: list[str]) -> None:
    """They would be learnt as matches. A word in all of an identity's names, or in only one's, may be a surname."""
    marks = {name: LIKE_A_FORGERY.search(name, name.index("/")) for name in names}
    with_plain = {folder_of(name) for name, mark in marks.items() if not mark}
    forged = {folder_of(name): mark for name, mark in reversed(marks.items()) if mark and folder_of(name) in with_plain}
    if len(forged) > 1:
        mark = forged[min(forged, key=str)]
        pattern = "*/" * mark.string.count("/", 0, mark.start()) + f"*{mark[0]}*"
        raise SuiteError(
            f"{len(forged)} identities' folders mix in images that are named like forgeries, such as {mark.string}. "
            f'Declare them with "data.hard_negatives={pattern}", or add data.hard_negatives=null if they are genuine.'
        )
