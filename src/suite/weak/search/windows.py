"""The bins of z that a search counts in, and the windows that it slides over them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

BINS = 40
# The outermost events would stretch the bins over an empty range. At most this share and number go at either end.
OUTER_SHARE, OUTER_EVENTS = 0.002, 50
# A sideband's least and greatest number of bins, and the events that it and the window need.
FEWEST_BINS, MOST_BINS, FEWEST_EVENTS = 2, 12, 20


@dataclass(frozen=True)
class Window:
    """The bins from `start` up to `stop`. A gap on either side keeps a peak's tails out of the sidebands."""

    start: int
    stop: int

    @property
    def width(self) -> int:
        return self.stop - self.start

    @property
    def gap(self) -> int:
        return max(1, self.width // 4)

    def regions(self, bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bins of the lower sideband, of the window, and of the upper sideband."""
        below, above = self.start - self.gap, self.stop + self.gap
        return (
            np.arange(max(0, below - MOST_BINS), below),
            np.arange(self.start, self.stop),
            np.arange(above, min(bins, above + MOST_BINS)),
        )


def widening_edges(z: np.ndarray) -> np.ndarray:
    """Bins that widen by a steady factor as the spectrum falls: halfway from equal widths to equal counts."""
    outer = min(OUTER_SHARE, OUTER_EVENTS / len(z))
    low, median, high = np.quantile(z, [outer, 0.5, 1 - outer])
    place = np.clip((median - low) / (high - low or 1), 0.001, 0.999)

    def spread(growth: float, steps: np.ndarray) -> np.ndarray:
        return np.expm1(growth * steps) / np.expm1(growth) if growth else steps

    growth = brentq(lambda growth: spread(growth, (place + 0.5) / 2) - place, -20, 20)
    return low + (high - low) * spread(growth, np.linspace(0, 1, BINS + 1))


def windows_over(counts: np.ndarray, widths: Sequence[int]) -> list[Window]:
    """Those that have both sidebands, in bins that hold `counts` events."""
    found = []
    for width in sorted(set(widths)):
        margin = Window(0, width).gap + FEWEST_BINS
        for start in range(margin, len(counts) - margin - width + 1, 1 if width < 4 else max(2, width // 6)):
            window = Window(start, start + width)
            if all(counts[region].sum() >= FEWEST_EVENTS for region in window.regions(len(counts))):
                found.append(window)
    return found
