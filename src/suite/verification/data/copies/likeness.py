"""Whether two pictures differ by no more than compressing and resizing explain."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from suite.verification.io.decoding import Preprocessing

# Pictures are compared at a fraction of the smaller one's resolution, where little is left of either's artefacts.
COARSER, RESIZED_COARSER = 3, 4
MOST_PIXELS = 384**2
# JPEG's quantisation step at quality 70 and 30. A file without loss may have had the first, and other codecs tell none.
USUAL_STEP, UNTOLD_STEP = 7.5, 21.0
LOSSY = ("WEBP", "AVIF", "HEIF", "GIF", "JPEG2000")
# Of the pictures' standard deviation: the most that they may differ by on average, and what a resizing may add.
MOST_ON_AVERAGE, RESIZED_ON_AVERAGE = 0.15, 0.12
# Of the contrast around it: the most that any one spot may differ by, at the same size and at another.
AT_A_SPOT, RESIZED_AT_A_SPOT = 0.15, 0.3
# Grain under this many grey levels may be rounding's. Two grains that share nothing differ by 1, and equal ones by 0.
FAINTEST_GRAIN, UNRELATED_GRAIN = 1.0, 0.9
# The weaker of two shots' grains has at least this share of the stronger.
LIKE_GRAIN = 0.8
# Distinct pictures with a shorter side, such as digits, can be as alike as copies.
TINY = 32


@dataclass(frozen=True)
class Picture:
    """The whole page, since a crop to the ink moves with compression's specks."""

    reduced: Image.Image
    size: tuple[int, int]  # its own width and height
    step: float | None  # how coarsely its file was compressed; None without loss

    @classmethod
    def of(cls, image: Image.Image, preprocessing: Preprocessing) -> Self:
        step = UNTOLD_STEP if image.format in LOSSY or "jpeg" in str(image.info.get("compression")) else None
        if tables := getattr(image, "quantization", None):
            step = float(np.reshape(tables[min(tables)], (8, 8))[:3, :3].mean())
        page = preprocessing.page(image)
        return cls(page.resize(_shrunk(page.size, 1, MOST_PIXELS), Image.Resampling.BILINEAR), page.size, step)

    @property
    def quality(self) -> tuple[int, float]:
        return math.prod(self.size), -(self.step or 0)


def are_copies(first: Picture, second: Picture) -> bool:
    is_resized, steps = first.size != second.size, [picture.step for picture in (first, second) if picture.step]
    if not (is_resized or steps) and min(first.size) < TINY:
        return False
    if not is_resized and first.step == second.step and _have_their_own_grain(first.reduced, second.reduced):
        return False
    smaller = min(first.size[0], second.size[0]), min(first.size[1], second.size[1])
    size = _shrunk(smaller, RESIZED_COARSER if is_resized else COARSER, MOST_PIXELS // 4)
    # In grey levels: what compression changes on average.
    loss = math.sqrt(max([USUAL_STEP, *steps]))
    one, other = (_levels(picture.reduced, size) for picture in (first, second))
    difference, spread = np.abs(one - other), max(one.std(), other.std())
    on_average = min(loss + is_resized * RESIZED_ON_AVERAGE * spread, MOST_ON_AVERAGE * spread)
    if np.sqrt(np.mean(difference**2)) > on_average:
        return False
    # By the contrast nearby, so that a form or a backdrop that two pictures share cannot hide what is on it.
    contrast = maximum_filter(np.maximum(one, other), 5) - minimum_filter(np.minimum(one, other), 5)
    if (difference > 2 * loss + (RESIZED_AT_A_SPOT if is_resized else AT_A_SPOT) * contrast).any():
        return False
    hues = [_hues(picture.reduced, _shrunk(smaller, 16, 16**2)) for picture in (first, second)]
    return bool(np.abs(hues[0] - hues[1]).max(initial=0) <= 4 * loss)


def _have_their_own_grain(first: Image.Image, second: Image.Image) -> bool:
    """As two shots of one still subject do. A copy keeps its original's grain, or loses it."""
    one, other = (np.diff(np.diff(_levels(image, image.size), axis=0), axis=1) / 2 for image in (first, second))
    *own, apart = np.median(np.abs([one, other, one - other]), axis=(1, 2))
    return bool(min(own) >= max(FAINTEST_GRAIN, LIKE_GRAIN * max(own)) and apart > UNRELATED_GRAIN * np.hypot(*own))


def _levels(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(image.convert("F").resize(size, Image.Resampling.BILINEAR))


def _hues(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR).convert("YCbCr"), dtype=np.float32)[..., 1:]


def _shrunk(size: tuple[int, int], factor: float, most_pixels: int) -> tuple[int, int]:
    factor = max(factor, math.sqrt(math.prod(size) / most_pixels))
    return max(round(size[0] / factor), 2), max(round(size[1] / factor), 2)
