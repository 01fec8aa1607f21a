"""Opening an image in whatever form it is given: a path, an open file, bytes, a PIL image or an array."""

import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from suite.verification.io.samples import eight_bits, require_few_pixels
from suite.verification.io.tiff import TIFF_START, is_misread_by_pillow, read_tiff

# Pillow knows more, but hands some of them to other programs.
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP", "GIF", "AVIF", "JPEG2000")
HEIF_START = re.compile(rb".{4}ftyp(he[iv][cmsx]|m[is]f1)", re.S)
MOST_CHANNELS = 4

Encoded = bytes | bytearray | memoryview
# An array is [height, width] or [height, width, channels].
AnyImage = str | os.PathLike | IO[bytes] | Encoded | Image.Image | np.ndarray

# A caller's open file has one position, and may stand in a list twice.
_callers_file = threading.Lock()


@contextmanager
def opened(image: AnyImage) -> Iterator[Image.Image]:
    if isinstance(image, str | os.PathLike):
        # Given a name, Pillow maps the file into memory, which scrambles a turned, uncompressed TIFF.
        with Path(os.path.expanduser(image)).open("rb") as file:  # noqa: PTH111
            yield _from_file(file)
    elif isinstance(image, Encoded):
        yield _from_file(io.BytesIO(image))
    elif hasattr(image, "read"):
        yield _from_file(io.BytesIO(_content(image)))
    elif not isinstance(image, Image.Image):
        yield _from_array(np.asarray(image))
    elif path := _unchanged_tiff(image):
        with path.open("rb") as file:
            yield _from_file(file, image.tell())
    else:
        require_few_pixels(*image.size)
        with _callers_file:
            image.load()
        yield image


def is_one_image(images: Any) -> bool:
    """As opposed to a collection. Of three axes, the first counts images unless it or the last can be channels."""
    shape = getattr(images, "shape", None)
    if shape is not None:
        return len(shape) in (0, 2) or (len(shape) == 3 and (shape[2] <= MOST_CHANNELS or shape[0] in (1, 3)))
    return isinstance(images, str | Encoded) or hasattr(images, "read") or not hasattr(images, "__iter__")


def _from_file(file: IO[bytes], frame: int = 0) -> Image.Image:
    start = file.read(16)
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if TIFF_START.match(start):
            return read_tiff(file, frame)
        if HEIF_START.match(start):
            return _from_heif(file)
        raise
    if frame:
        image.seek(frame)
    return read_tiff(file, frame) if is_misread_by_pillow(image) else image


def _from_heif(file: IO[bytes]) -> Image.Image:
    try:
        from pillow_heif import HeifImageFile
    except ImportError as error:
        raise ValueError("HEIC needs a decoder, whose licence is the GPL: pip install pillow-heif") from error
    file.seek(0)
    try:
        return HeifImageFile(file)
    except SyntaxError as error:
        raise ValueError(f"it is a damaged HEIC file ({str(error).strip()})") from error


def _content(file: Any) -> bytes:
    """All of it, wherever its position stands. A stream has no way back, and gives the rest."""
    if isinstance(file, io.TextIOBase):
        raise TypeError('it is open as text; open it with "rb"')
    with _callers_file:
        if not (hasattr(file, "seekable") and file.seekable()):
            return file.read()
        position = file.tell()
        file.seek(0)
        content = file.read()
        file.seek(position)
        return content


def _unchanged_tiff(image: Image.Image) -> Path | None:
    """The file of a TIFF that the caller opened by name. Pillow may have mapped it, and so scrambled it, already."""
    name = getattr(image, "filename", "")
    if image.format == "TIFF" and image.readonly and name and (path := Path(os.fsdecode(name))).is_file():
        return path
    return None


def _from_array(values: np.ndarray) -> Image.Image:
    if values.ndim == 3 and values.shape[2] > MOST_CHANNELS and values.shape[0] in (1, 3):
        values = values.transpose(1, 2, 0)
    if values.ndim not in (2, 3) or np.atleast_3d(values).shape[2] > MOST_CHANNELS or not values.size:
        raise ValueError(f"its shape {list(values.shape)} is neither [height, width] nor [height, width, channels]")
    return Image.fromarray(eight_bits(values[..., 0] if values.shape[2:] == (1,) else values))
