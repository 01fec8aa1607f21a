"""Telling an image that shows nothing: one tone, give or take uneven light and a sensor's grain."""

import numpy as np

# In levels of 0..255. An image that spans this many shows something, whatever its shape.
PLAIN_CONTRAST = 64
# Compression leaves blotches on an empty page, of up to this share of its tone or this many levels.
BLOTCHES, FAINTEST = 0.05, 3
# The range of grain that is averaged over 3x3 pixels, in median differences between neighbours.
GRAIN = 5
# With a shorter side, a subject's detail is as fine as grain.
SMALLEST_WITH_GRAIN = 16


def is_blank(pixels: np.ndarray) -> bool:
    """`pixels` are uint8, [channels, height, width]."""
    return all(map(_is_featureless, pixels))


def evenly_lit(levels: np.ndarray, degree: int = 2) -> np.ndarray:
    """[height, width], less the polynomial of that degree along each side that fits it best."""
    down, across = (_polynomials(length, degree) for length in levels.shape)
    return levels - down @ (down.T @ levels @ across) @ across.T


def _is_featureless(levels: np.ndarray) -> bool:
    if np.ptp(levels) >= PLAIN_CONTRAST:
        return False
    detail = evenly_lit(levels)
    allowed = max(BLOTCHES * levels.mean(), FAINTEST)
    if min(levels.shape) >= SMALLEST_WITH_GRAIN:
        allowed = max(allowed, GRAIN * np.median(np.abs(np.diff(detail))))
        for _ in range(2):
            detail = ((detail[:-2] + detail[1:-1] + detail[2:]) / 3).T
    return bool(np.ptp(detail) <= allowed)


def _polynomials(length: int, degree: int) -> np.ndarray:
    """[length, degree + 1], orthonormal."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, length, dtype=np.float32), degree + 1))[0]
