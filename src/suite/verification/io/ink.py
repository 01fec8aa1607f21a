"""Finding the ink on a page, be it darker than its ground or lighter."""

import numpy as np
from PIL import Image

from suite.verification.io.blank import evenly_lit, is_blank

# Specks of dust wreck a plain bounding box, so this share of the ink may lie beyond each edge.
STRAY_INK = 0.005
# The polarity is judged on at most this many rows and columns.
SAMPLED_SIDE = 200
# Of the page's longer side. Anything wider is a margin or a shadow.
WIDEST_STROKE = 1 / 6
# Marks are dust if they fill less than this share of both the rows and the columns that they span...
FEWEST_INKED_LINES = 0.25
# ...or span less than this share of the page.
SMALLEST_MARK = 0.02


def ink_only(grey: Image.Image) -> Image.Image:
    """Dark ink on paper, cropped and bright on black. A page that is blank but for dust is all black."""
    paper = int(np.searchsorted(np.cumsum(grey.histogram()), grey.width * grey.height / 2))
    ink = np.asarray(grey.point([max(paper - value, 0) for value in range(256)]))
    strokes = ink > ink.max() / 4
    if not strokes.any() or is_blank(np.asarray(grey)[None]):
        return Image.new("L", grey.size)
    lines = [strokes.sum(axis=1), strokes.sum(axis=0)]
    rows, columns = map(_inked_span, lines)
    filled = max((line[span] > 0).mean() for line, span in zip(lines, (rows, columns), strict=True))
    ink = ink[rows, columns]
    is_dust = filled < FEWEST_INKED_LINES or max(ink.shape) < max(SMALLEST_MARK * max(grey.size), 3)
    return Image.fromarray(np.zeros_like(ink) if is_dust else ink)


def has_light_ink(page: Image.Image) -> bool:
    """Whether the thin marks that are lighter than the ground outweigh those that are darker. Grey, with any alpha."""
    step = -(-max(page.size) // SAMPLED_SIDE)
    sample = np.atleast_3d(np.asarray(page)[::step, ::step])
    levels = sample[..., 0].astype(np.float32)
    visible = sample[..., 1] > 127 if page.mode == "LA" else np.ones(levels.shape, dtype=bool)
    if visible.mean() < 0.5:
        # The ground is transparent, so all that shows is ink, unless it is a scrap of paper with darker ink on it.
        return bool(visible.any() and levels[visible].min() > 127)
    ground = np.median(levels[visible])
    levels = np.where(visible, levels - ground, 0)
    lighter, darker = levels.max(), -levels.min()
    if lighter and darker:
        levels = evenly_lit(levels, degree=1)
        levels -= np.median(levels)
        lighter, darker = _thin_marks(levels), _thin_marks(-levels)
    return bool(lighter > darker if lighter != darker else ground < 127.5)


def _thin_marks(above_ground: np.ndarray) -> float:
    # Imported late, because most scans have nothing lighter than their paper.
    from scipy.ndimage import white_tophat

    width = int(WIDEST_STROKE * max(above_ground.shape)) // 2 * 2 + 3
    # A margin goes on beyond the page, however little of it shows.
    extended = np.pad(above_ground.clip(min=0), width, mode="edge")
    return float((white_tophat(extended, width)[width:-width, width:-width] ** 3).sum())


def _inked_span(ink_per_line: np.ndarray) -> slice:
    share = np.cumsum(ink_per_line) / ink_per_line.sum()
    first, last = np.searchsorted(share, [STRAY_INK, 1 - STRAY_INK])
    return slice(first, last + 1)
