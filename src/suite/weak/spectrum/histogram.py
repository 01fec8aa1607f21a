"""Weighted events along z: a first look for the peak, and the bins in which it is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from suite.weak.spectrum.shapes import gauss

# A selection's ends are often soft, so this share of the range at either end is left out of the fit.
MARGIN = 0.015
# Bins are a third of the peak's width within this many widths of it, and a sixtieth of the range beyond.
NEAR_WIDTHS, BINS_A_WIDTH, COARSE_BINS = 6, 3, 60
# Bins are merged up to this many effective events, so that the deviance is a chi-square.
FEWEST_A_BIN = 6
# The peak may lie this many of its widths from where the user says, or this share of that value.
REACH_WIDTHS, REACH_SHARE = 3, 0.02


@dataclass(frozen=True)
class Peak:
    position: float
    width: float


class Spectrum:
    """The sums of the weights and of their squares, between any edges."""

    def __init__(self, z: np.ndarray, weights: np.ndarray) -> None:
        order = z.argsort()
        self.z, self.weights = z[order].astype(float), weights[order].astype(float)
        self.sums = np.pad(np.cumsum([self.weights, self.weights**2], axis=1), [(0, 0), (1, 0)])

    def extent(self) -> tuple[float, float]:
        """From the first event to the last, but for a few strays far beyond all others."""
        strays = len(self.z) // 1000
        low, high = self.z[[strays, -1 - strays]]
        near = self.z[abs(self.z - (low + high) / 2) <= 1.5 * (high - low)]
        return float(near[0]), float(near[-1])

    def between(self, edges: np.ndarray) -> np.ndarray:
        """[2, ..., bins]. A bin holds its lower edge, and the last one its upper edge too."""
        places = self.z.searchsorted(edges)
        places[..., -1] = self.z.searchsorted(edges[..., -1], side="right")
        return np.diff(self.sums[:, places])

    @cached_property
    def _values(self) -> tuple[np.ndarray, float]:
        values = np.unique(self.z)
        return values, float(np.median(np.diff(values))) if len(values) > 1 else 0.0

    def snapped(self, edges: np.ndarray) -> np.ndarray:
        """Where z was rounded, edges move midway between its values. Else some bins would get one value more."""
        values, step = self._values
        above = values.searchsorted(edges).clip(1, len(values) - 1)
        lower, upper = values[above - 1], values[above]
        return np.where((upper - lower < 1.5 * step) & (lower < edges) & (edges <= upper), (lower + upper) / 2, edges)

    def bump_near(self, position: float, low: float, high: float) -> Peak:
        """The Gaussian that stands out most from a cubic in its surroundings: a start for the fits."""
        inside = self.z[(low <= self.z) & (self.z <= high)]
        span = float(np.ptp(np.quantile(inside, [0.002, 0.998])))
        best, found = -np.inf, Peak(position, span / 20)
        for width in np.geomspace(span / 5, max(span / 2000, self._values[1] / 2), 24):
            far = reach(position, width, span)
            for centre in np.linspace(position - far, position + far, min(41, 2 * int(far / width * 1.5) + 1)):
                ends = max(low, centre - 6 * width), min(high, centre + 6 * width)
                if ends[0] < centre < ends[1] and (height := self._prominence(Peak(centre, width), *ends)) > best:
                    best, found = height, Peak(float(centre), float(width))
        return found

    def _prominence(self, peak: Peak, low: float, high: float) -> float:
        edges = np.unique(self.snapped(np.linspace(low, high, 27)[1:-1]))
        counts, variances = self.between(edges)
        if len(counts) < 8 or not variances.any():
            return -np.inf
        x = ((edges[1:] + edges[:-1]) / 2 - peak.position) / peak.width
        # An empty bin is not therefore precise.
        errors = np.sqrt(variances + 2 * self.sums[1, -1] / len(self.z))
        terms = np.column_stack([gauss(x), np.vander(x / 6, 4)]) * (np.diff(edges) / peak.width / errors)[:, None]
        covariance = np.linalg.pinv(terms.T @ terms, hermitian=True)
        heights = covariance @ terms.T @ (counts / errors)
        misfit = np.square(terms @ heights - counts / errors).sum() / (len(counts) - 5)
        return float(heights[0] / np.sqrt(covariance[0, 0] * max(1, misfit)))


def reach(position: float, width: float, span: float) -> float:
    return max(REACH_WIDTHS * width, min(REACH_SHARE * abs(position), span / 20))


class Histogram:
    """Fine cells over the whole range, on which shapes are integrated, and the bins of whole cells that are fitted."""

    def __init__(self, spectrum: Spectrum, low: float, high: float, peaks: Sequence[Peak]) -> None:
        """The first of the `peaks` is the signal."""
        self.low, self.high, self.peaks = low, high, peaks
        margin, coarse = MARGIN * (high - low), (high - low) / COARSE_BINS
        inner = np.unique(spectrum.snapped(_cell_edges(low + margin, high - margin, peaks, coarse)))
        self.cells = np.r_[low, inner[(low < inner) & (inner < high)], high]
        # Two-point Gauss-Legendre in each cell.
        middles, halves = (self.cells[1:] + self.cells[:-1]) / 2, np.diff(self.cells) / 2
        self.nodes = (middles[:, None] + halves[:, None] * np.array([-1, 1]) / np.sqrt(3)).ravel()
        self.node_widths = halves.repeat(2)
        in_cells = spectrum.between(self.cells)
        self.total, self.total_variance = in_cells.sum(axis=1)
        self._cuts = 1 + _merged(in_cells[:, 1:-1], int(self.cells[1:-2].searchsorted(peaks[0].position)))
        self.edges = self.cells[self._cuts]
        self.counts, self.variances = np.add.reduceat(in_cells, self._cuts, axis=1)[:, :-1]
        # The weight of one effective event (Bohm and Zech 2014). A bin's own would follow its luck, and bias the fit.
        variances, counts = (uniform_filter1d(sums, 5) for sums in (self.variances, self.counts))
        self.scales = variances / counts if (counts > 0).all() else np.full(len(counts), np.nan)

    def binned(self, at_nodes: np.ndarray) -> np.ndarray:
        """From the expected events at each node to those in each bin."""
        return np.add.reduceat(at_nodes, 2 * self._cuts, axis=-1)[..., :-1]


def _cell_edges(low: float, high: float, peaks: Sequence[Peak], coarse: float) -> np.ndarray:
    """Cells widen gradually away from a peak, so that its tails are resolved too."""

    def wanted(z: float, peak: Peak) -> float:
        return max(peak.width / BINS_A_WIDTH, (abs(z - peak.position) - NEAR_WIDTHS * peak.width) / 4)

    edges = [low]
    while (edge := edges[-1] + min(coarse, *(wanted(edges[-1], peak) for peak in peaks))) < high:
        edges.append(edge)
    return np.array([*edges[:-1], high])


def _merged(in_cells: np.ndarray, middle: int) -> np.ndarray:
    """The cell edges that are kept. Merging goes outward from the peak, and the rest joins the outermost bin."""
    kept = {0, in_cells.shape[1]}
    sides = []
    for cells, past in ((range(middle, in_cells.shape[1]), 1), (range(middle - 1, -1, -1), 0)):
        cuts, sums = [], np.zeros(2)
        for cell in cells:
            sums += in_cells[:, cell]
            if sums[0] > 0 and sums[0] ** 2 >= (FEWEST_A_BIN - 1e-6) * sums[1]:
                cuts.append(cell + past)
                sums[:] = 0
        if sums[0] < 0 or sums[0] ** 2 < FEWEST_A_BIN / 3 * sums[1] or not sums.any():
            cuts = cuts[:-1]
        sides.append(cuts)
    return np.array(sorted(kept.union(*sides, [middle] * all(sides))))
