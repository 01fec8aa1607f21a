"""A known peak: every pair of shapes is fitted, and each counts by how well it does for its number of parameters."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import softmax

from suite.weak.spectrum.candidates import Shapes
from suite.weak.spectrum.components import Resonance
from suite.weak.spectrum.histogram import Histogram, Peak, Spectrum
from suite.weak.spectrum.likelihood import Model

# Where the whole range fits with a p-value below this, the fit tries these many of the peak's widths on either side.
DOUBTFUL_P_VALUE, WINDOW_WIDTHS = 0.01, (20, 10)
# A model with a smaller share of the weight is dropped.
LEAST_WEIGHT = 1e-4
# "Under the peak" is the central stretch with this share of the signal.
UNDER_THE_PEAK = 0.95


class Estimate(NamedTuple):
    value: float
    error: float


class Yields(NamedTuple):
    signal: Estimate
    background: Estimate
    purity: Estimate


class PeakFit:
    """The models' mean under Akaike's weights. Errors include how far the models disagree (Buckland et al. 1997)."""

    def __init__(self, spectrum: Spectrum, shapes: Shapes, models: Sequence[Model]) -> None:
        self.spectrum, self.shapes, self.tried = spectrum, shapes, len(models)
        weights = softmax([-model.akaike / 2 for model in models])
        self.models = models[: (weights > LEAST_WEIGHT).sum()]
        self.weights = weights[: len(self.models)] / weights[: len(self.models)].sum()
        self.best, self.histogram = models[0], models[0].histogram
        self.low, self.high = self.histogram.low, self.histogram.high
        self.title = " + ".join(part.title for part in self.best.components)

    def yields(self, low: float = -np.inf, high: float = np.inf) -> Yields:
        """Between two values of z. The background is all that is not signal."""
        low, high = max(low, self.low), min(high, self.high)
        total, variance = self.spectrum.between(np.array([low, high]))[:, 0]
        values, errors = np.transpose([model.first_yield(low, high) for model in self.models])
        signal = float(self.weights @ values)
        error = float(self.weights @ np.hypot(errors, values - signal))
        if total <= 0:
            return Yields(Estimate(signal, error), Estimate(np.nan, np.nan), Estimate(np.nan, np.nan))
        # The signal's variance is that of its own count, and that of its division from the background.
        purity = min(1.0, signal / total)
        division = max(error**2 - purity * variance, 0)
        return Yields(
            Estimate(signal, error),
            Estimate(float(total * (1 - purity)), float(np.sqrt(division + (1 - purity) * variance))),
            Estimate(float(purity), float(np.sqrt(division + purity * (1 - purity) * variance) / total)),
        )

    @cached_property
    def significance(self) -> float:
        """The root of the gain in deviance over the best background alone, which pays for its parameters too."""
        alone, *_ = self.shapes.models(self.histogram, with_signal=False)
        # The peak's yield, place and width are free of charge, as in any local significance. Its tails are not.
        free = min(1 + len(self.best.components[0].parameters), 3)
        gain = alone.deviance - self.best.deviance + 2 * (len(alone.values) - len(self.best.values) + free)
        return float(np.sqrt(max(0, gain)))

    def densities(self, z: np.ndarray) -> np.ndarray:
        """[components, z]: events for each unit of z. The signal is first."""
        return np.tensordot(self.weights, [model.densities(z) for model in self.models], axes=1)

    @cached_property
    def curves(self) -> tuple[np.ndarray, np.ndarray]:
        """Fine steps of z, and the densities there."""
        cells = self.histogram.cells
        z = np.interp(np.arange(0, 8 * len(cells) - 7) / 8, np.arange(len(cells)), cells)
        return z, self.densities(z)

    def expected(self, edges: np.ndarray) -> np.ndarray:
        """[components, bins]"""
        z, densities = self.curves
        return np.diff([np.interp(edges, z, running) for running in cumulative_trapezoid(densities, z, initial=0)])

    def signal_quantiles(self, shares: Sequence[float]) -> np.ndarray:
        z, densities = self.curves
        running = cumulative_trapezoid(densities[0], z, initial=0)
        return np.interp(np.multiply(shares, running[-1]), running, z)

    @cached_property
    def peak(self) -> Peak:
        """The signal's median, and half of the stretch that holds its central 68%."""
        low, median, high = self.signal_quantiles([0.1587, 0.5, 0.8413])
        return Peak(float(median), float(high - low) / 2)

    @cached_property
    def window(self) -> list[float]:
        return self.signal_quantiles([(1 - UNDER_THE_PEAK) / 2, (1 + UNDER_THE_PEAK) / 2]).tolist()

    def pulls(self) -> np.ndarray:
        histogram = self.histogram
        expected = self.weights @ [model.expected(model.values) for model in self.models]
        variances = expected * histogram.scales + self.best.template_variances(self.best.values)
        return (histogram.counts - expected) / np.sqrt(variances + 1e-3 * histogram.scales**2)

    def fractions(self, edges: np.ndarray) -> np.ndarray:
        expected = self.expected(edges)
        return expected[0] / expected.sum(axis=0).clip(min=1e-300)

    def sweight_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The signal's sWeight at fine steps of z (Pivk and Le Diberder 2005). The events' sum to the yield."""
        z, densities = self.curves
        parts = np.array([densities[0], densities[1:].sum(axis=0)])
        shares = parts / parts.sum(axis=0).clip(min=1e-300)
        inside = (self.low <= self.spectrum.z) & (self.spectrum.z <= self.high)
        at_events = np.array([np.interp(self.spectrum.z[inside], z, share) for share in shares])
        overlaps = at_events * self.spectrum.weights[inside] @ at_events.T
        return z, self.yields().signal.value * np.linalg.pinv(overlaps)[0] @ shares

    def after_cut(self, z: np.ndarray, weights: np.ndarray) -> "PeakFit | None":
        """The same range, with all shapes free again: a cut may change the resolution, and tilt the background."""
        shapes, spectrum = self.shapes, Spectrum(z, weights)
        if shapes.peaking_yield:
            # Anything from none to all of it may pass.
            known, error = shapes.peaking_yield
            shapes = replace(shapes, peaking_yield=(known / 2, float(np.hypot(known / np.sqrt(12), error / 2))))
        return _fit_between(spectrum, shapes, self.low, self.high, self.histogram.peaks)


def fit_peak(
    z: np.ndarray, weights: np.ndarray, shapes: Shapes, z_range: tuple[float, float] | None = None
) -> PeakFit | None:
    """None if the events fill too few bins. Without a `z_range`, the widest range that fits well is taken."""
    spectrum = Spectrum(z, weights)
    low, high = z_range or spectrum.extent()
    peaks = [spectrum.bump_near(position, low, high) for position in shapes.positions]
    peaks[0] = _refined(spectrum, shapes, low, high, peaks)
    fit = _fit_between(spectrum, shapes, low, high, peaks)
    for widths in () if z_range else WINDOW_WIDTHS:
        ends = [peak.position + side * widths * peak.width for peak in peaks for side in (-1, 1)]
        start, stop = spectrum.snapped(np.clip([min(ends), max(ends)], low, high)).tolist()
        if (fit is None or fit.best.p_value < DOUBTFUL_P_VALUE) and stop - start < 0.8 * (high - low):
            narrow = _fit_between(spectrum, shapes, start, stop, peaks)
            if narrow and (fit is None or narrow.best.p_value > max(fit.best.p_value, DOUBTFUL_P_VALUE / 10)):
                fit = narrow
    return fit


def _refined(spectrum: Spectrum, shapes: Shapes, low: float, high: float, peaks: Sequence[Peak]) -> Peak:
    """The first look may have taken a bend of the background into the peak, so a narrower Gaussian is tried too."""
    (first, *others), plain = peaks, replace(shapes, signal=["gauss"])
    starts = [first, Peak(first.position, first.width / 2.5)]
    ends = [peak.position + side * WINDOW_WIDTHS[-1] * peak.width for peak in peaks for side in (-1, 1)]
    histogram = Histogram(spectrum, max(low, min(ends)), min(high, max(ends)), [starts[1], *others])
    models = []
    for start in starts:
        histogram.peaks = [start, *others]
        models += plain.models(histogram)
    if not models:
        return first
    best = min(models, key=lambda model: model.akaike)
    return cast(Resonance, best.components[0]).peak(best.values[len(best.components) :])


def _fit_between(spectrum: Spectrum, shapes: Shapes, low: float, high: float, peaks: Sequence[Peak]) -> PeakFit | None:
    models = shapes.models(Histogram(spectrum, low, high, peaks))
    return PeakFit(spectrum, shapes, models) if models else None
