"""From images as people have them to the arrays that a model takes."""

import os
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from suite.core.errors import SuiteError
from suite.verification.io.ink import has_light_ink, ink_only
from suite.verification.io.opening import AnyImage, opened
from suite.verification.io.samples import eight_bits, require_few_pixels, too_large
from suite.verification.io.tiff import declared_levels

# Each may hold an image of the largest size.
MOST_THREADS = 8
FILES_AHEAD = 256

Result = TypeVar("Result")


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int]  # height, width
    crop: tuple[float, float] = (1.0, 1.0)  # the central share of the height and width that is kept
    ink: bool = False  # ink on paper: crop to the ink, and show it bright on black
    colour: bool = False

    def __call__(self, image: Image.Image) -> np.ndarray:
        """uint8, [channels, height, width]."""
        return self.pixels(self.page(image))

    def page(self, image: Image.Image) -> Image.Image:
        """Whole and at its own resolution: upright, with 8 bits and any ink dark, on white where it was transparent."""
        require_few_pixels(*image.size)
        page = _upright(image)
        if page.mode.startswith(("I", "F")):
            page = _with_eight_bits(page, image)
        if page.mode == "LAB":
            page = page.convert("RGB")
        if page.has_transparency_data:
            page = page.convert("RGBA")
            if self.ink and has_light_ink(page.convert("LA")):
                page = Image.merge("RGBA", [*map(ImageOps.invert, page.split()[:3]), page.getchannel("A")])
            page = Image.alpha_composite(Image.new("RGBA", page.size, "white"), page)
        elif self.ink and has_light_ink(page := page.convert("L")):
            page = ImageOps.invert(page)
        return page.convert("RGB" if self.colour and not self.ink else "L")

    def content(self, page: Image.Image) -> Image.Image:
        return ink_only(page) if self.ink else page

    def pixels(self, page: Image.Image) -> np.ndarray:
        image = self.content(page)
        top, left = image.height * (1 - self.crop[0]) / 2, image.width * (1 - self.crop[1]) / 2
        box = (left, top, image.width - left, image.height - top)
        resized = np.asarray(image.resize(self.size[::-1], Image.Resampling.BILINEAR, box=box))
        pixels = np.atleast_3d(resized).transpose(2, 0, 1)
        if not self.ink:
            return pixels
        # Shrinking fades thin strokes, by an amount that depends on the scan's resolution.
        return np.round(pixels * (255 / max(int(pixels.max()), 1))).astype(np.uint8)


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
            with opened(image) as picture:
                return use(picture)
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


def _with_eight_bits(page: Image.Image, source: Image.Image) -> Image.Image:
    values, tags = np.asarray(page), getattr(source, "tag_v2", None)
    # Pillow stretches a PGM's declared range over 16 bits.
    white = 65_535 if source.format == "PPM" and page.mode == "I" else None
    levels = eight_bits(values, white) if tags is None else declared_levels(values, tags)
    return Image.fromarray(np.where(values == page.info.get("transparency", -1), 255, levels))


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return too_large("it")
    if isinstance(error, UnidentifiedImageError):
        return "it is damaged, or is no JPEG, PNG, TIFF, HEIC, AVIF, WebP, BMP, PGM, GIF or JPEG 2000"
    return getattr(error, "strerror", None) or str(error)
