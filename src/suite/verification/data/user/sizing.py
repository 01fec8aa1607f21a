"""Choosing a size and colours for a user's images, and reading them into the prepared arrays."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from suite.core.errors import SuiteError
from suite.core.io.prepared import Arrays
from suite.verification.data.copies.search import read_with_originals
from suite.verification.io.decoding import Preprocessing, decoded
from suite.verification.io.opening import AnyImage

SAMPLE = 200
PIXELS = 11_000
SMALLEST_SIDE = 8
# Longer images, such as signatures, are squeezed, which leaves their short side enough pixels.
MOST_ELONGATED = 2
# A run holds up to three copies of its images.
MOST_BYTES = 1_000_000_000
# Compression leaves a grey picture's channels a little apart.
GREY_TOLERANCE = 8


def choose_preprocessing(
    paths: Sequence[AnyImage], count: int, size: tuple[int, int] | None, ink: bool, colour: bool | None
) -> Preprocessing:
    """From a sample of `paths`, for a set of `count` images. What the user gave is kept."""
    reader = Preprocessing((SMALLEST_SIDE, SMALLEST_SIDE), ink=ink, colour=True)

    def measure(image: Image.Image) -> tuple[int, int, bool]:
        content = reader.content(reader.page(image))
        small = np.atleast_3d(np.asarray(content.resize((32, 32), Image.Resampling.BOX)))
        return content.height, content.width, bool(np.ptp(small, axis=2).max() > GREY_TOLERANCE)

    sample = [paths[row] for row in np.random.default_rng(0).permutation(len(paths))[:SAMPLE]]
    # Unreadable files are named later, all together.
    measured = list(decoded(sample, measure, skip_unreadable=True)) or [(SMALLEST_SIDE, SMALLEST_SIDE, False)]
    heights, widths, coloured = np.array(measured).T
    colour = not ink and bool(coloured.any() if colour is None else colour)
    if size is None:
        aspect = np.clip(np.median(widths / heights), 1 / MOST_ELONGATED, MOST_ELONGATED)
        pixels = min(PIXELS, MOST_BYTES / count / (3 if colour else 1))
        size = _side(math.sqrt(pixels / aspect), heights), _side(math.sqrt(pixels * aspect), widths)
    return Preprocessing(size, ink=ink, colour=colour)


def read_arrays(paths: Sequence[AnyImage], preprocessing: Preprocessing) -> Arrays:
    """`originals` holds, for each image, the one that stands for all copies of its picture."""
    images, originals = read_with_originals(paths, preprocessing)
    if preprocessing.ink and not images.any():
        raise SuiteError("No image holds any ink. data.ink=true is for writing on paper: leave it out for others.")
    return {"images": images, "originals": originals}


def _side(length: float, own: np.ndarray) -> int:
    return max(round(min(length, float(np.median(own)))), SMALLEST_SIDE)
