"""TIFFs of more than 8 bits: Pillow leaves their polarity and range to us, and tifffile reads the rarer kinds."""

import re
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from suite.verification.io.samples import eight_bits, require_few_pixels

TIFF_START = re.compile(rb"II[*+]\0|MM\0[*+]")
WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE, CMYK = 0, 1, 2, 3, 5
MODES = {WHITE_IS_ZERO: "L", BLACK_IS_ZERO: "L", RGB: "RGB", PALETTE: "RGB", CMYK: "CMYK"}
# By ExtraSamples: alpha that the colours were multiplied by, and plain alpha.
ALPHAS = {1: "a", 2: "A"}
SEPARATE_PLANES, UNSIGNED = 2, 1


def declared_levels(values: np.ndarray, tags: Mapping[int, Any]) -> np.ndarray:
    """In 8 bits with black at zero, by what the file's `tags` say."""
    levels = eight_bits(values, _declared_white(values, tags))
    return ~levels if tags.get(Tag.PhotometricInterpretation) == WHITE_IS_ZERO else levels


def is_misread_by_pillow(image: Image.Image) -> bool:
    """It opens these, and then takes planes for 8 bits, 32 bits for signed, or one byte order for the other."""
    tags = getattr(image, "tag_v2", None)
    if tags is None or _first(tags, Tag.BitsPerSample, 1) <= 8:
        return False
    is_raw = image.info["compression"] == "raw"
    if image.mode in ("I", "F"):
        return is_raw or tags.prefix == b"MM" or _first(tags, Tag.SampleFormat, UNSIGNED) == UNSIGNED
    in_planes = is_raw and tags.get(Tag.PlanarConfiguration) == SEPARATE_PLANES
    return in_planes or (len(image.getbands()) > 1 and _significant_white(tags) is not None)


def read_tiff(file: IO[bytes], frame: int) -> Image.Image:
    """With 8 bits, and not yet turned."""
    import tifffile

    file.seek(0)
    try:
        with tifffile.TiffFile(file, name="image") as tiff:
            page = tiff.pages[frame].aspage()
            tags = {tag.code: tag.value for tag in page.tags.values()}
            require_few_pixels(page.imagewidth, page.imagelength * page.imagedepth)
            kind = tags.get(Tag.PhotometricInterpretation, BLACK_IS_ZERO)
            if kind not in MODES or page.samplesperpixel > len(MODES[kind]) + 1:
                raise ValueError("its channels are no grey, RGB or CMYK")
            planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    except (ValueError, IndexError, NotImplementedError) as error:
        cause = "it needs a decoder: pip install imagecodecs" if "imagecodecs" in str(error) else error
        raise ValueError(f"this TIFF cannot be read: {cause}") from error
    image = _from_channels(np.concatenate(planes, axis=2), kind, tags)
    image.getexif()[Tag.Orientation] = int(tags.get(Tag.Orientation, 1))
    return image


def _from_channels(values: np.ndarray, kind: int, tags: Mapping[int, Any]) -> Image.Image:
    mode = MODES[kind]
    if kind == PALETTE:
        levels = eight_bits(np.reshape(tags[Tag.ColorMap], (3, -1))).T[values[..., 0]]
    else:
        levels = declared_levels(values[..., : len(mode)], tags)
    alpha = ALPHAS.get(_first(tags, Tag.ExtraSamples, 0), "") if kind != CMYK else ""
    if alpha:
        levels = np.dstack([levels, eight_bits(values[..., -1], _declared_white(values, tags))])
    image = Image.frombytes(mode + alpha, levels.shape[1::-1], levels.tobytes())
    return image.convert(image.mode.upper())


def _declared_white(values: np.ndarray, tags: Mapping[int, Any]) -> int | None:
    bits = _first(tags, Tag.BitsPerSample, 1)
    if values.dtype.kind == "f":
        return None
    return _significant_white(tags) or (2**bits - 1 if values.dtype.kind == "u" and bits < 32 else None)


def _significant_white(tags: Mapping[int, Any]) -> int | None:
    """A camera may keep 12 bits in 16, and say so as the largest value. Other writers put the brightest pixel there."""
    largest = _first(tags, Tag.MaxSampleValue, 0)
    return largest if largest in (1023, 4095, 16_383) else None


def _first(tags: Mapping[int, Any], tag: int, default: int) -> int:
    """Of a tag that has a value for each channel."""
    return int(np.ravel(tags.get(tag) or default)[0])
