"""Reading a user's images, and finding the original of each."""

import hashlib
from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image

from suite.verification.data.copies.candidates import close_pairs, sketches_of
from suite.verification.data.copies.likeness import Picture, are_copies
from suite.verification.data.partners import components
from suite.verification.io.decoding import Preprocessing, decoded
from suite.verification.io.opening import AnyImage

WHOLE_PAGE = Preprocessing((32, 32))


def read_with_originals(sources: Sequence[AnyImage], preprocessing: Preprocessing) -> tuple[np.ndarray, np.ndarray]:
    """The stored images, and for each the row of the one that stands for it and for all its copies."""
    count = len(sources)
    images = np.empty((count, 3 if preprocessing.colour else 1, *preprocessing.size), dtype=np.uint8)
    pages = np.empty((count, 1, *WHOLE_PAGE.size), dtype=np.uint8) if preprocessing.ink else images
    shorter_sides = np.empty(count)

    def read(image: Image.Image) -> tuple[np.ndarray, np.ndarray, int]:
        pixels = preprocessing.pixels(page := preprocessing.page(image))
        return pixels, WHOLE_PAGE.pixels(page) if preprocessing.ink else pixels, min(page.size)

    first: dict[bytes, int] = {}
    originals = np.empty(count, dtype=np.int64)
    for row, found in enumerate(decoded(sources, read)):
        images[row], pages[row], shorter_sides[row] = found
        originals[row] = first.setdefault(hashlib.sha256(images[row]).digest(), row)
    return images, _near_originals(sources, preprocessing, pages, shorter_sides, np.unique(originals))[originals]


def _near_originals(
    sources: Sequence[AnyImage], preprocessing: Preprocessing, pages: np.ndarray, sides: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Among those `rows`. The largest of a picture's copies stands for them, and then the least compressed."""
    sketches, originals = sketches_of(pages), np.arange(len(pages))
    links, quality = list[tuple[int, int]](), dict[int, tuple]()
    # Each image is tried with its nearest few only, so the groups that have formed are then tried with each other.
    while len(rows) > 1:
        pairs, known = rows[close_pairs(sketches[rows], sides[rows])], len(links)
        pictures = decoded([sources[row] for row in pairs.ravel()], partial(Picture.of, preprocessing=preprocessing))
        for (one, other), first, second in zip(pairs.tolist(), pictures, pictures, strict=True):
            if are_copies(first, second):
                links.append((one, other))
                quality |= {one: first.quality, other: second.quality}
        if len(links) == known:
            break
        groups, best = components(np.array(links), len(pages)), dict[int, int]()
        for row in sorted(sorted(quality), key=quality.__getitem__, reverse=True):
            originals[row] = best.setdefault(groups[row], row)
        rows = np.unique(originals[np.ravel(links[known:])])
    return originals
