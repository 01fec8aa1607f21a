"""From images as people have them to the arrays that a model takes."""

import os
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from suite.core.errors import SuiteError

# Pillow knows more, but hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP", "GIF")
MOST_PIXELS = 64_000_000
# Specks of dust wreck a plain bounding box, so this share of the ink may lie beyond each edge.
STRAY_INK = 0.005
# Each may hold an image of `MOST_PIXELS`.
MOST_THREADS = 8
FILES_AHEAD = 256

# A path, a PIL image, or an array of [height, width] or [height, width, channels].
AnyImage = str | os.PathLike | Image.Image | np.ndarray
Result = TypeVar("Result")


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int]  # height, width
    crop: tuple[float, float] = (1.0, 1.0)  # the central share of the height and width that is kept
    ink: bool = False  # dark ink on paper: crop to the ink, and show it bright on black
    colour: bool = False

    def __call__(self, image: Image.Image) -> np.ndarray:
        """uint8, [channels, height, width]."""
        image = self.content(image)
        top, left = image.height * (1 - self.crop[0]) / 2, image.width * (1 - self.crop[1]) / 2
        box = (left, top, image.width - left, image.height - top)
        pixels = np.asarray(image.resize(self.size[::-1], Image.Resampling.BILINEAR, box=box))
        if self.ink:
            # Shrinking fades thin strokes, by an amount that depends on the scan's resolution.
            pixels = np.round(pixels * (255 / max(int(pixels.max()), 1))).astype(np.uint8)
        return np.atleast_3d(pixels).transpose(2, 0, 1)

    def content(self, image: Image.Image) -> Image.Image:
        """At its own resolution: upright, with 8 bits, on white where it was transparent, and cropped to any ink."""
        if image.width * image.height > MOST_PIXELS:
            raise ValueError(_too_large(f"{image.width}x{image.height}"))
        image = _upright(image)
        if image.mode.startswith(("I", "F")):
            values = np.asarray(image)
            image = Image.fromarray(np.where(values == image.info.get("transparency", -1), 255, _eight_bits(values)))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        if image.mode == "LAB":
            image = image.convert("RGB")
        return _ink_only(image.convert("L")) if self.ink else image.convert("RGB" if self.colour else "L")


def read_images(images: Sequence[AnyImage], preprocessing: Preprocessing) -> np.ndarray:
    """[images, channels, height, width]. All unreadable files are named in one error."""
    pixels = np.empty((len(images), 3 if preprocessing.colour else 1, *preprocessing.size), dtype=np.uint8)
    for row, image in enumerate(decoded(images, preprocessing)):
        pixels[row] = image
    return pixels


def decoded(
    images: Sequence[AnyImage], use: Callable[[Image.Image], Result], skip_unreadable: bool = False
) -> Iterator[Result]:
    """`use` of each image, in order. After an unreadable one, the rest are only checked, and then all are named."""

    def attempt(number: int) -> Result | SuiteError:
        image = images[number]
        try:
            if isinstance(image, str | os.PathLike):
                # Given a name, Pillow maps the file into memory, which scrambles a turned, uncompressed TIFF.
                path = os.path.expanduser(image)  # noqa: PTH111
                with open(path, "rb") as file, Image.open(file, formats=FORMATS) as opened:  # noqa: PTH123
                    return use(opened)
            return use(image if isinstance(image, Image.Image) else _from_array(image))
        # On a damaged file, Pillow's decoders raise nearly every kind of error.
        except Exception as error:
            name = image if isinstance(image, str | os.PathLike) else f"image {number + 1}"
            return SuiteError(f"  {name}: {_cause(error)}")

    problems = []
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        for start in range(0, len(images), FILES_AHEAD):
            with warnings.catch_warnings(action="ignore"):
                results = list(pool.map(attempt, range(start, min(start + FILES_AHEAD, len(images)))))
            for result in results:
                if isinstance(result, SuiteError):
                    problems += [] if skip_unreadable else [str(result)]
                elif not problems:
                    yield result
    if problems:
        raise SuiteError("\n".join([f"Cannot read {len(problems)} of {len(images)} images:", *problems]))


def _upright(image: Image.Image) -> Image.Image:
    """Of the metadata, only the orientation goes to Pillow, which fails to write back many cameras' odd tags."""
    plain = image.copy()
    plain.info = {key: value for key, value in plain.info.items() if key == "transparency"}
    with suppress(SyntaxError, struct.error):
        plain.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
    ImageOps.exif_transpose(plain, in_place=True)
    return plain


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return _too_large("it")
    if isinstance(error, UnidentifiedImageError):
        return "it is damaged, or is no JPEG, PNG, TIFF, BMP, PGM, WebP or GIF; convert HEIC and other formats to JPEG"
    return getattr(error, "strerror", None) or str(error)


def _too_large(what: str) -> str:
    return f"{what} is past the limit of {MOST_PIXELS // 10**6} million pixels; shrink it"


def _from_array(image: Any) -> Image.Image:
    values = np.asarray(image)
    if values.ndim == 3 and values.shape[2] > 4 and values.shape[0] in (1, 3):
        values = values.transpose(1, 2, 0)
    if values.ndim not in (2, 3) or np.atleast_3d(values).shape[2] > 4 or not values.size:
        raise ValueError(f"its shape {list(values.shape)} is neither [height, width] nor [height, width, channels]")
    return Image.fromarray(_eight_bits(values[..., 0] if values.shape[2:] == (1,) else values))


def _eight_bits(values: np.ndarray) -> np.ndarray:
    """Types of 8 and 16 bits have their own white. For others it is the first of 1, 255 and 65,535 that fits."""
    if values.dtype.kind == "u" and values.itemsize <= 2:
        white = np.iinfo(values.dtype).max
    elif values.min() >= 0 and values.max() <= 65_535:
        # Resampling can leave values a little over white.
        white = next(level for level in (1, 255, 65_535) if values.max() < level + 0.5)
    else:
        raise ValueError(f"its values run from {values.min():g} to {values.max():g}, not over 0..1 or 0..255")
    return np.round((values * np.float32(255 / white)).clip(max=255)).astype(np.uint8)


def _ink_only(grey: Image.Image) -> Image.Image:
    paper = int(np.searchsorted(np.cumsum(grey.histogram()), grey.width * grey.height / 2))
    ink = np.asarray(grey.point([max(paper - value, 0) for value in range(256)]))
    strokes = ink > ink.max() / 4
    if strokes.any():
        ink = ink[_inked_span(strokes.sum(axis=1)), _inked_span(strokes.sum(axis=0))]
    return Image.fromarray(ink)


def _inked_span(ink_per_line: np.ndarray) -> slice:
    share = np.cumsum(ink_per_line) / ink_per_line.sum()
    first, last = np.searchsorted(share, [STRAY_INK, 1 - STRAY_INK])
    return slice(first, last + 1)
