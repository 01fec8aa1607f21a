"""How many pixels an image may have, and which of its values is white."""

import numpy as np

MOST_PIXELS = 64_000_000


def require_few_pixels(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise ValueError(too_large(f"{width}x{height}"))


def too_large(what: str) -> str:
    return f"{what} is past the limit of {MOST_PIXELS // 10**6} million pixels; shrink it"


def eight_bits(values: np.ndarray, white: int | None = None) -> np.ndarray:
    """`white` is what a file declares, if anything."""
    if white is None and values.dtype == np.uint8:
        return values
    return np.round((values * np.float32(255 / (white or _white_of(values)))).clip(max=255)).astype(np.uint8)


def _white_of(values: np.ndarray) -> int:
    """A type of 16 bits has its own. For others it is the first of 1, 255, 65,535 and 32 bits' that fits."""
    if values.dtype.kind == "u" and values.itemsize == 2:
        return 65_535
    levels = [1, 255, 65_535, *([2**32 - 1] if values.dtype.kind == "u" and values.itemsize == 4 else [])]
    low, high = float(values.min()), float(values.max())
    if not (low >= 0 and high <= levels[-1]):
        raise ValueError(f"its values run from {low:g} to {high:g}, not over 0..1 or 0..255")
    # Resampling can leave values a little over white.
    return next(level for level in levels if high < level + 0.5)
