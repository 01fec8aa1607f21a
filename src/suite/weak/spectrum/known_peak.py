"""`data.peak`: from the user's settings to a fit that can be trusted, and from that to the bins' signal fractions."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from suite.core.errors import SettingError, SuiteError, suggest
from suite.weak.io.fractions import FractionTable
from suite.weak.io.reading import Request, Rows
from suite.weak.spectrum.candidates import Shapes
from suite.weak.spectrum.components import Template
from suite.weak.spectrum.fit import PeakFit, fit_peak
from suite.weak.spectrum.histogram import reach
from suite.weak.spectrum.shapes import BACKGROUNDS, PEAKS
from suite.weak.spectrum.templates import read_template

ShapeNames = str | list[str] | None
PeakingBackground = float | list[float] | str | None
SHAPE_KEYS = ("signal_shape", "background_shape", "peaking_background")
LEAST_P_VALUE = 0.001
# Yields after a cut need out-of-fold scores.
FOLDS = 3
# The peak's place and width are free, so noise alone often reaches three sigma.
LEAST_SIGMAS = 4
# The edges of the training bins, in widths from the peak, and the number of further bins in each sideband.
EDGE_WIDTHS, SIDEBAND_BINS = np.array([0.4, 0.9, 1.4, 1.9, 2.5, 3.3]), 4


class RefusedFit(SuiteError):
    """It carries the fit, so that the run can show it."""

    def __init__(self, message: str, fit: PeakFit) -> None:
        super().__init__(message)
        self.fit = fit


def is_file(setting: Any) -> bool:
    return isinstance(setting, str) and setting not in PEAKS | BACKGROUNDS and bool(Path(setting).suffix)


def without_path(setting: Any) -> Any:
    """For a run's name, in which the data's fingerprint stands for a template."""
    return "template" if is_file(setting) else setting


class KnownPeak:
    def __init__(
        self,
        request: Request,
        position: float,
        signal_shape: ShapeNames = None,
        background_shape: ShapeNames = None,
        peaking_background: PeakingBackground = None,
        peaking_yield: tuple[float, float] | None = None,
        least_p_value: float = LEAST_P_VALUE,
    ) -> None:
        self.request, self.position, self.least_p_value = request, position, least_p_value
        self.signal = _named("data.signal_shape", signal_shape, PEAKS)
        self.background = _named("data.background_shape", background_shape, BACKGROUNDS)
        self.peaking, self.peaking_yield = peaking_background, peaking_yield
        if isinstance(self.peaking, str) and not is_file(self.peaking):
            raise SettingError(f"data.peaking_background={self.peaking} should be a template's file, or a position.")
        if peaking_yield and (self.peaking is None or (isinstance(self.peaking, list) and len(self.peaking) != 1)):
            raise SettingError("data.peaking_yield is that of one data.peaking_background, so give exactly one.")

    @cached_property
    def shapes(self) -> Shapes:
        peaking = [] if self.peaking is None else self.peaking
        peaking = peaking if isinstance(peaking, str | list) else [peaking]
        parts: list[Any] = [
            read_template(part, self.request) if isinstance(part, str) else part
            for part in (self.signal, self.background, peaking)
        ]
        return Shapes(self.position, parts[0], parts[1], parts[2], self.peaking_yield)

    def content(self) -> list[Any]:
        """What the templates add to the data's fingerprint."""
        parts = (self.shapes.signal, self.shapes.background, self.shapes.peaking)
        templates = (part for part in parts if isinstance(part, Template))
        return [[f"{value:.6g}" for value in np.r_[part.edges, part.counts, part.variances]] for part in templates]

    def fit(self, z: np.ndarray, weights: np.ndarray, bins: int | list[float] | None) -> PeakFit:
        """Edges in `bins` fix the range."""
        name, finite = self.request.z, np.isfinite(z)
        z, weights = z[finite], weights[finite]
        for position in self.shapes.positions:
            if not z.min() < position < z.max():
                raise SettingError(
                    f"A peak at {position:g} lies outside the events' '{name}', {z.min():g} to {z.max():g}. Check its "
                    "unit."
                )
        # Events cannot be missing from a range that the files never covered.
        ends = (max(bins[0], z.min()), min(bins[-1], z.max())) if isinstance(bins, list) else None
        if (fit := fit_peak(z, weights, self.shapes, ends)) is None:
            raise SuiteError(
                f"The peak cannot be fitted: '{name}' has too few values, or the events too little positive weight, to "
                "fill more bins than a fit has parameters."
            )
        if doubt := self._doubt(fit):
            raise RefusedFit(doubt, fit)
        return fit

    def _doubt(self, fit: PeakFit) -> str | None:
        best, near = fit.best, f"near {self.position:g} in '{self.request.z}'"
        if best.p_value < self.least_p_value:
            worst = abs(fit.pulls()).argmax()
            return (
                f"The fit of a peak {near} is poor: its best shapes, {fit.title}, have a p-value of "
                f"{best.p_value:.2g} (deviance {best.deviance:.0f} for {best.freedom} degrees of freedom), and miss "
                f"most at {fit.histogram.edges[worst : worst + 2].mean():.5g}. Check data.peak, narrow the range with "
                "data.selection, name a second peak as data.peaking_background, or give templates. "
                "data.least_p_value=0 accepts any fit."
            )
        elsewhere = abs(fit.peak.position - self.position) > 1.5 * reach(
            self.position, fit.peak.width, fit.high - fit.low
        )
        if elsewhere and fit.significance >= LEAST_SIGMAS:
            return f"There is no significant peak {near}, but there is one at {fit.peak.position:.5g}. Check data.peak."
        if fit.significance < LEAST_SIGMAS:
            signal, twin = fit.yields().signal, self.peaking is not None and not self.peaking_yield
            return (
                f"There is no significant peak {near}: the fit finds {signal.value:.4g} ± {signal.error:.2g} events, "
                f"at {np.floor(10 * fit.significance) / 10} sigma, and {LEAST_SIGMAS} are needed. "
                + "If the peaking background looks like the signal, give data.peaking_yield. " * twin
                + "Check data.peak, or look for a faint peak with experiment=search."
            )
        return None


def fraction_table(fit: PeakFit, bins: int | list[float] | None) -> FractionTable:
    """In the user's bins, or else in narrow ones across the peak and a few in each sideband."""
    if isinstance(bins, list):
        edges = np.array(bins)
    elif bins:
        edges = np.linspace(fit.low, fit.high, bins + 1)
    else:
        near = fit.peak.position + fit.peak.width * np.r_[-EDGE_WIDTHS[::-1], EDGE_WIDTHS]
        sides = np.linspace([fit.low, near[-1]], [near[0], fit.high], SIDEBAND_BINS + 1)[1:-1].ravel()
        # The fit's own bins all have a positive weight.
        inner = fit.histogram.edges[1:-1]
        edges = np.r_[fit.low, np.unique(inner[abs(inner[:, None] - np.r_[near, sides]).argmin(axis=0)]), fit.high]
    return FractionTable(Path("the fit"), edges, fit.fractions(edges))


def rows_in_range(rows: Rows, fit: PeakFit) -> Rows:
    if (inside := (fit.low <= rows.z) & (rows.z <= fit.high)).all():
        return rows
    kept: dict[str, Any] = {name: part[inside] for name, part in vars(rows).items() if isinstance(part, np.ndarray)}
    return replace(rows, **kept, dropped=rows.dropped | {"lie outside the fit's range": int((~inside).sum())})


def _named(key: str, setting: ShapeNames, known: Collection[str]) -> str | Sequence[str]:
    """A template's file, or the names of shapes."""
    if isinstance(setting, str) and is_file(setting):
        return setting
    names = list(dict.fromkeys([setting] if isinstance(setting, str) else setting or known))
    if unknown := [name for name in names if name not in known]:
        raise SettingError(
            f"{key} has no shape '{unknown[0]}'.{suggest(unknown[0], known)} Give a template's file, or any of "
            f"{', '.join(known)}."
        )
    return names
