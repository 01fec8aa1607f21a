"""From image files to the arrays that a model takes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from suite.core.errors import SuiteError

# Specks of dust wreck a plain bounding box, so this share of the ink may lie beyond each edge.
STRAY_INK = 0.005
MOST_NAMED = 10


@dataclass(frozen=True)
class Preprocessing:
    size: tuple[int, int]  # height, width
    crop: tuple[float, float] = (1.0, 1.0)  # the central share of the height and width that is kept
    ink: bool = False  # dark ink on paper: crop to the ink, and show it bright on black

    def __call__(self, image: Image.Image) -> np.ndarray:
        """Grey values as uint8, [1, height, width]."""
        grey = _ink_only(image.convert("L")) if self.ink else image.convert("L")
        top, left = grey.height * (1 - self.crop[0]) / 2, grey.width * (1 - self.crop[1]) / 2
        box = (left, top, grey.width - left, grey.height - top)
        pixels = np.asarray(grey.resize(self.size[::-1], Image.Resampling.BILINEAR, box=box))
        if self.ink:
            # Shrinking fades thin strokes, by an amount that depends on the scan's resolution.
            pixels = np.round(pixels * (255 / max(int(pixels.max()), 1))).astype(np.uint8)
        return pixels[None]


def read_images(paths: Sequence[Path], preprocessing: Preprocessing) -> np.ndarray:
    """[images, channels, height, width]. All unreadable files are named in one error."""

    def read(path: Path) -> np.ndarray | str:
        try:
            with Image.open(path) as image:
                return preprocessing(image)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            return f"  {path}: {getattr(error, 'strerror', None) or error}"

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(read, paths))
    if problems := [result for result in results if isinstance(result, str)]:
        more = [f"  and {len(problems) - MOST_NAMED} more"] if len(problems) > MOST_NAMED else []
        lines = [f"Cannot read {len(problems)} of {len(paths)} images:", *problems[:MOST_NAMED], *more]
        raise SuiteError("\n".join(lines))
    return np.stack(results)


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
