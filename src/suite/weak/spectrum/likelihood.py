"""One model, fitted to one histogram by Minuit: an extended, binned likelihood in which weights count."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from iminuit import Minuit
from iminuit.cost import log_or_zero, template_chi2_da
from scipy.stats import chi2

from suite.weak.spectrum.components import Component
from suite.weak.spectrum.histogram import Histogram
from suite.weak.spectrum.shapes import Parameter

STEP = 1e-6


class Model:
    """Its values are each component's yield, as a share of all events, and then the parameters of their shapes.

    `known_last` is the yield of the last component, and its error, where those are known from elsewhere.
    """

    def __init__(
        self, histogram: Histogram, components: Sequence[Component], known_last: tuple[float, float] | None = None
    ) -> None:
        self.histogram, self.components, self.known_last = histogram, components, known_last
        stops = accumulate((len(part.parameters) for part in components), initial=len(components))
        self._shapes = [slice(*ends) for ends in pairwise(stops)]
        self.parameters = [Parameter(1, 0, np.inf)] * len(components)
        self.parameters += [parameter for part in components for parameter in part.parameters]
        self.values = np.array([parameter.start for parameter in self.parameters], float)
        self.deviance = np.inf
        self.handicap: float = sum(part.handicap for part in components)
        self._noisy = any(part.noise is not None for part in components)
        self._observed = histogram.counts.clip(min=0) / histogram.scales
        self._log_observed = log_or_zero(self._observed)

    def fit(self) -> Self:
        histogram, count = self.histogram, len(self.components)
        errors = np.sqrt(histogram.variances + histogram.scales**2)
        shares = np.linalg.lstsq((np.array(self._parts(self.values)) / errors).T, histogram.counts / errors)[0]
        self.values[:count] = shares.clip(1e-4, 1)
        minuit = Minuit(self.cost, self.values)
        minuit.limits = [(parameter.low, parameter.high) for parameter in self.parameters]
        minuit.errors = np.minimum(self._information(self.values).diagonal() ** -0.5, 0.3)
        # A shape that does not suit is outweighed by the others, so Minuit's complaints about it would only alarm.
        minuit.strategy, minuit.print_level = 0, -1
        minuit.migrad(iterate=2, use_simplex=False)
        self.values, self.deviance = np.array(minuit.values), float(np.nan_to_num(minuit.fval, nan=np.inf))
        return self

    def cost(self, values: np.ndarray) -> float:
        """Twice the negative log-likelihood, less that of a perfect fit."""
        scales = self.histogram.scales
        expected = self.expected(values) / scales + 1e-9
        if self._noisy:
            # Dembinski and Abdelmotteleb 2022. It divides by the variance.
            noise = self.template_variances(values) / scales**2 + 1e-6 * expected
            cost = template_chi2_da(self._observed, expected, noise)
        else:
            # iminuit's poisson_chi2, which spends most of its time on what is the same in every call.
            cost = 2 * (self._observed * (self._log_observed - np.log(expected)) + expected - self._observed).sum()
        if self.known_last:
            known, error = self.known_last
            cost += ((values[len(self.components) - 1] * self.histogram.total - known) / error) ** 2
        return cost

    @property
    def freedom(self) -> int:
        return len(self.histogram.counts) - len(self.values) + (self.known_last is not None)

    @property
    def p_value(self) -> float:
        return float(chi2.sf(self.deviance, self.freedom))

    @property
    def akaike(self) -> float:
        return self.deviance + 2 * (len(self.values) + self.handicap)

    @cached_property
    def covariance(self) -> np.ndarray:
        """From the expected information, which stays positive where a tail is too faint to have a shape."""
        information = self._information(self.values)
        units = np.outer(*[information.diagonal() ** -0.5] * 2)
        return np.linalg.inv(information * units + 1e-12 * np.eye(len(units))) * units

    def expected(self, values: np.ndarray) -> np.ndarray:
        return reduce(np.add, self._parts(values))

    def template_variances(self, values: np.ndarray) -> np.ndarray:
        parts = zip(self._parts(values), self.components, strict=True)
        return sum((events**2 * part.noise for events, part in parts if part.noise is not None), np.zeros(1))

    def densities(self, z: np.ndarray) -> np.ndarray:
        """[components, z]: events for each unit of z."""
        parts = zip(self.components, (self.values[shape] for shape in self._shapes), strict=True)
        shapes = [part.density(z, values) / part.at_nodes(values).sum() for part, values in parts]
        return self.histogram.total * self.values[: len(shapes), None] * shapes

    def first_yield(self, low: float, high: float) -> tuple[float, float]:
        """That of the first component between two values of z, and its error."""
        cells = self.histogram.cells
        inside = (np.diff(cells.clip(low, high)) / np.diff(cells)).repeat(2)

        def counted(values: np.ndarray) -> np.ndarray:
            at_nodes = self.components[0].at_nodes(values[self._shapes[0]])
            return self.histogram.total * values[0] * (inside @ at_nodes) / at_nodes.sum()

        slopes = _slopes(counted, self.values)
        return float(counted(self.values)), float(np.sqrt(slopes @ self.covariance @ slopes))

    def _parts(self, values: np.ndarray) -> list[np.ndarray]:
        """Each component's events in each bin."""
        parts = zip(values.tolist(), self.components, self._shapes, strict=False)
        return [self.histogram.total * share * part.shares(values[shape]) for share, part, shape in parts]

    def _information(self, values: np.ndarray) -> np.ndarray:
        scales = self.histogram.scales
        slopes = _slopes(self.expected, values)
        variances = (self.expected(values) + 1e-3 * scales) * scales + self.template_variances(values)
        # A bounded parameter is known at least as well as a uniform one between its bounds.
        known = np.array([12 / min(parameter.high - parameter.low, 1e3) ** 2 for parameter in self.parameters])
        if self.known_last:
            known[len(self.components) - 1] += (self.histogram.total / self.known_last[1]) ** 2
        return slopes / variances @ slopes.T + np.diag(known)


def _slopes(function: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    """[values, ...]"""
    return (np.array([function(values + step) for step in STEP * np.eye(len(values))]) - function(values)) / STEP
