"""The parts of a fit's model, each a shape that is tied to one histogram."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from suite.core.errors import SuiteError
from suite.weak.spectrum.histogram import Histogram, Peak, reach
from suite.weak.spectrum.shapes import TINY, BackgroundShape, Parameter, PeakShape

# How far a peak's width may shrink or grow from the first look, and its greatest share of the range.
WIDTH_FACTOR, WIDEST = 3.0, 0.2


class Component:
    title: str
    parameters: tuple[Parameter, ...] = ()
    handicap = 0
    # Of a template: the relative variance of each bin's content.
    noise: np.ndarray | None = None

    def __init__(self, histogram: Histogram) -> None:
        self.histogram = histogram
        self._latest: tuple[bytes | None, np.ndarray] = (None, np.empty(0))

    def density(self, z: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Not normalised."""
        raise NotImplementedError

    def at_nodes(self, values: np.ndarray) -> np.ndarray:
        return self.density(self.histogram.nodes, values) * self.histogram.node_widths

    def shares(self, values: np.ndarray) -> np.ndarray:
        """Each bin's share of the whole range. Most steps of a fit move another component, and get the last answer."""
        if self._latest[0] != (key := values.tobytes()):
            at_nodes = self.at_nodes(values)
            self._latest = key, self.histogram.binned(at_nodes) / max(at_nodes.sum(), 1e-300)
        return self._latest[1]


class Resonance(Component):
    """Its first two parameters are its shift from `guess`, in widths, and the logarithm of its width's ratio."""

    def __init__(self, histogram: Histogram, shape: PeakShape, guess: Peak, stated: float) -> None:
        super().__init__(histogram)
        self.title, self.handicap, self.shape, self.guess = shape.title, shape.handicap, shape, guess
        span = histogram.high - histogram.low
        far = reach(stated, guess.width, span) + guess.width / 2
        ends = max(histogram.low, stated - far), min(histogram.high, stated + far)
        low, high = ((end - guess.position) / guess.width for end in ends)
        widest = np.log(np.clip(WIDEST * span / guess.width, 1.05, WIDTH_FACTOR))
        shift = Parameter(0, min(max(low, -3), -0.1), max(min(high, 3), 0.1))
        self.parameters = (shift, Parameter(0, -np.log(WIDTH_FACTOR), widest), *shape.tails)

    def peak(self, values: np.ndarray) -> Peak:
        return Peak(self.guess.position + values[0] * self.guess.width, self.guess.width * np.exp(values[1]))

    def density(self, z: np.ndarray, values: np.ndarray) -> np.ndarray:
        peak = self.peak(values)
        return self.shape.density((z - peak.position) / peak.width, *values[2:].tolist())


class Continuum(Component):
    def __init__(self, histogram: Histogram, shape: BackgroundShape) -> None:
        super().__init__(histogram)
        self.title, self.shape = shape.title, shape
        # On a common scale, one step size suits every shape.
        terms = self._raw_terms(histogram.nodes)
        self._centre = terms.mean(axis=0) * shape.logarithmic
        self._scale = np.maximum(terms.std(axis=0), TINY)
        self._node_terms = (terms - self._centre) / self._scale
        self.parameters = tuple(Parameter(start, -np.inf, np.inf) for start in self._from_sidebands())

    def density(self, z: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self.shape.density((self._raw_terms(z) - self._centre) / self._scale, values)

    def at_nodes(self, values: np.ndarray) -> np.ndarray:
        return self.shape.density(self._node_terms, values) * self.histogram.node_widths

    def _raw_terms(self, z: np.ndarray) -> np.ndarray:
        return self.shape.terms(z, (z - self.histogram.low) / (self.histogram.high - self.histogram.low))

    def _from_sidebands(self) -> np.ndarray:
        """Least squares on the bins away from the peak."""
        histogram, widths = self.histogram, np.diff(self.histogram.edges)
        terms = np.vstack([np.ones(len(widths)), histogram.binned(self._node_terms.T * histogram.node_widths) / widths])
        centres = histogram.edges[:-1] + widths / 2
        away = np.all([abs(centres - peak.position) > 3 * peak.width for peak in histogram.peaks], axis=0)
        if (used := away & (histogram.counts > 0)).sum() < 2 * len(terms):
            return np.zeros(len(terms) - 1)
        heights, precision = (histogram.counts / widths)[used], np.sqrt((histogram.counts / histogram.scales)[used])
        if self.shape.logarithmic:
            return np.linalg.lstsq((terms[:, used] * precision).T, np.log(heights) * precision)[0][1:]
        level, *rest = np.linalg.lstsq((terms[:, used] * precision / heights).T, precision)[0]
        start = np.array(rest) / level
        return start if level > 0 and (self._node_terms @ start).min() > -1 else np.zeros(len(rest))


@dataclass(frozen=True)
class Template:
    """A histogram of simulated events."""

    name: str
    edges: np.ndarray
    counts: np.ndarray
    variances: np.ndarray

    def between(self, edges: np.ndarray) -> np.ndarray:
        """[2, bins]: counts and variances. A monotone curve through the running sum divides a bin."""
        running = np.pad(np.cumsum([self.counts, self.variances], axis=1), [(0, 0), (1, 0)])
        return np.diff(PchipInterpolator(self.edges, running, axis=1)(edges.clip(self.edges[0], self.edges[-1])))


class Templated(Component):
    title = "template"

    def __init__(self, histogram: Histogram, template: Template) -> None:
        super().__init__(histogram)
        self._heights = template.between(histogram.cells)[0].clip(min=0) / np.diff(histogram.cells)
        if not self._heights.any():
            raise SuiteError(
                f"The template {template.name} is empty from {histogram.low:g} to {histogram.high:g}, where the events "
                f"lie: it covers {template.edges[0]:g} to {template.edges[-1]:g}. Check its unit."
            )
        counts, variances = template.between(histogram.edges)
        self.noise = np.divide(variances, counts**2, out=np.zeros_like(counts), where=counts > 0)

    def density(self, z: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._heights[self.histogram.cells[1:-1].searchsorted(z, side="right")]
