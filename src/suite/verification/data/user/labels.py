"""What a user's subfolders and tables say about the images. Copies of a picture count as one image throughout."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from suite.core.errors import SuiteError
from suite.verification.data.partners import components, graph_of
from suite.verification.io.comparisons import PairTable

UNKNOWN = -1
UNLABELED_FOLDERS = ("unlabeled", "unlabelled")
USUAL_HARD_NEGATIVES = tuple(f"*{gap}forg{end}" for gap in "_- /" for end in ("", "ed", "ery", "eries"))


def no_pairs() -> np.ndarray:
    return np.empty((0, 2), dtype=np.int64)


@dataclass(frozen=True)
class Labels:
    """Pairs are [pairs, 2] of image numbers. A labelled pair is positive exactly if its identities are equal."""

    identities: np.ndarray  # for each image; UNKNOWN if it has no label
    usable: np.ndarray  # for each image, whether a model may be fitted on it
    pairs: np.ndarray | None = None  # the labelled pairs; None if any two images of known identity make one
    unknown: np.ndarray = field(default_factory=no_pairs)  # listed without a label
    hard: np.ndarray = field(default_factory=no_pairs)  # a genuine image, and a hard negative of it
    unknown_listed: int = 0  # how many unknown pairs there were before any image was taken out

    def labeled_images(self) -> np.ndarray:
        return np.flatnonzero(self.usable & (self.identities >= 0)) if self.pairs is None else np.unique(self.pairs)

    def same(self, pairs: np.ndarray) -> np.ndarray:
        return self.identities[pairs[:, 0]] == self.identities[pairs[:, 1]]

    def matched_identities(self) -> np.ndarray:
        """Those that have a positive pair."""
        if self.pairs is not None:
            return np.unique(self.identities[self.pairs[self.same(self.pairs), 0]])
        return np.flatnonzero(np.bincount(self.identities[self.labeled_images()]) > 1)

    def without(self, images: np.ndarray) -> Self:
        """`images` are numbers or a mask. Every pair that holds one of them goes too."""
        gone = np.zeros(len(self.usable), dtype=bool)
        gone[images] = True

        def kept(pairs: np.ndarray) -> np.ndarray:
            return pairs[~gone[pairs].any(axis=1)]

        pairs = None if self.pairs is None else kept(self.pairs)
        return replace(self, usable=self.usable & ~gone, pairs=pairs, unknown=kept(self.unknown), hard=kept(self.hard))


class Catalogue:
    """The files of a run, sorted, and the image that each of them is."""

    def __init__(self, folders: dict[str, str | None], originals: np.ndarray) -> None:
        """`folders` gives each file's identity by its place."""
        self.names = names = list(folders)
        self.folders = folders
        self.image_of = dict(zip(names, originals.tolist(), strict=True))
        self.distinct = originals == np.arange(len(names))

    def pairs_of(self, table: PairTable) -> np.ndarray:
        return np.array([(self.image_of[first], self.image_of[second]) for first, second in table.files])


def folder_of(name: str) -> str | None:
    """The identity that a file's place gives it."""
    folder, slash, _ = name.partition("/")
    return folder if slash and folder not in ("", "..") and folder.lower() not in UNLABELED_FOLDERS else None


def find_hard_negatives(names: Sequence[str], patterns: Sequence[str] | None) -> dict[str, str]:
    """File -> the folder of the identity that it imitates, which is what the first * of its pattern stands for."""
    folders = {folder_of(name) for name in names}
    imitated: dict[str, str] = {}
    for pattern in USUAL_HARD_NEGATIVES if patterns is None else patterns:
        before, star, after = re.escape(pattern.replace("\\", "/").rstrip("/")).partition(r"\*")
        if not star:
            raise SuiteError(f"data.hard_negatives={pattern} needs a * for the identity's folder, as in '*_forg'.")
        wildcards = after.replace(r"\*", "[^/]*")
        expression = re.compile(f"{before}([^/]+){wildcards}(/|$)", re.IGNORECASE)
        found = {name: match[1] for name in names if (match := expression.match(name))}
        if patterns is not None and not folders.intersection(found.values()):
            raise SuiteError(
                f"data.hard_negatives={pattern} matches nothing. It is a path from data.root, or from train/ and "
                "test/, whose first * stands for the name of an identity's folder, as in '*_forg' or '*/forged'."
            )
        imitated |= found
    return imitated


def labels_from_folders(catalogue: Catalogue, imitated: dict[str, str]) -> tuple[Labels, list[list[str]]]:
    """Also the groups of files that are one image in the folders of several identities, and are therefore left out."""
    owners: dict[int, dict[str, str]] = defaultdict(dict)
    for name, image in catalogue.image_of.items():
        if (folder := catalogue.folders[name]) and name not in imitated:
            owners[image].setdefault(folder, name)
    number = {name: index for index, name in enumerate(sorted({name for own in owners.values() for name in own}))}
    identities = np.full(len(catalogue.names), UNKNOWN)
    usable = catalogue.distinct.copy()
    for image, folders in owners.items():
        usable[image] = len(folders) == 1
        identities[image] = number[next(iter(folders))] if usable[image] else UNKNOWN
    return Labels(identities, usable), [list(folders.values()) for folders in owners.values() if len(folders) > 1]


def labels_from_table(catalogue: Catalogue, table: PairTable) -> Labels:
    """An identity is a set of images that positive pairs connect. Repeated pairs count once."""
    pairs, identities = catalogue.pairs_of(table), identities_in(table, catalogue)
    known = np.array([answer is not None for answer in table.same])
    labeled, unknown = (distinct_pairs(pairs[rows]) for rows in (known, ~known))
    in_labeled = np.isin(np.arange(len(identities)), labeled)
    identities = np.where(in_labeled, identities, UNKNOWN)
    return Labels(identities, catalogue.distinct, labeled, unknown, unknown_listed=len(unknown))


def identities_in(table: PairTable, catalogue: Catalogue) -> np.ndarray:
    """A number for each image, by the table's positive pairs. A negative pair that contradicts them is refused."""
    pairs, size = catalogue.pairs_of(table), len(catalogue.names)
    positive, negative = (np.array([answer is kind for answer in table.same]) for kind in (True, False))
    identities = components(pairs[positive], size)
    wrong = np.flatnonzero(negative & (identities[pairs[:, 0]] == identities[pairs[:, 1]]))
    if not len(wrong):
        return identities
    start, image = pairs[wrong[0]]
    before = breadth_first_order(graph_of(pairs[positive], size), start, directed=False)[1]
    row_of = {frozenset(pairs[row].tolist()): row for row in np.flatnonzero(positive)[::-1]}
    chain = []
    while image != start:
        chain.append(row_of[frozenset((image, before[image]))])
        image = before[image]
    first, second = table.written[wrong[0]]
    reason = f"{table.where(*sorted(chain))} make them the same" if chain else "they are the same image"
    if len(chain) == 1:
        reason = f"row {table.rows[chain[0]]} says that they, or copies of them, are the same"
    others = f" Further rows like it: {len(wrong) - 1}." if len(wrong) > 1 else ""
    raise SuiteError(
        f"Contradictory labels. {table.where(wrong[0])} says that {first} and {second} differ, but "
        f"{reason.removeprefix(f'{table.path}, ')}.{others}"
    )


def with_hard_negatives(
    labels: Labels, catalogue: Catalogue, imitated: dict[str, str], listed: PairTable | None
) -> Labels:
    """Each imitation is set beside a random genuine image of its identity. None of them stays unlabelled data."""
    genuine: dict[str | None, list[int]] = defaultdict(list)
    for name, image in catalogue.image_of.items():
        if name not in imitated and labels.usable[image]:
            genuine[catalogue.folders[name]].append(image)
    for folder, images in genuine.items():
        genuine[folder] = [image for image in images if labels.identities[image] >= 0] or images[:1]
    rng = np.random.default_rng(0)
    drawn = [
        (rng.choice(genuine[folder]), catalogue.image_of[name]) for name, folder in imitated.items() if genuine[folder]
    ]
    hard = np.concatenate([np.reshape(drawn, (-1, 2)), catalogue.pairs_of(listed) if listed else no_pairs()])
    hard = np.unique(hard.astype(np.int64), axis=0)
    identities = labels.identities.copy()
    apart = np.array([catalogue.image_of[name] for name in imitated] + hard.ravel().tolist(), dtype=np.int64)
    rest = labels.without(apart[identities[apart] < 0])
    # A side is chosen by identity, so the first image of each pair needs one.
    nameless = np.unique(hard[identities[hard[:, 0]] < 0, 0])
    identities[nameless] = identities.max() + 1 + np.arange(len(nameless))
    return replace(rest, identities=identities, hard=hard[identities[hard[:, 0]] != identities[hard[:, 1]]])


def distinct_pairs(pairs: np.ndarray) -> np.ndarray:
    """Sorted, each once, and none of an image with itself."""
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
