"""The standard shapes of a peak and of the background under it, as densities that need not be normalised."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.special import voigt_profile

TINY = 1e-12


@dataclass(frozen=True)
class Parameter:
    start: float
    low: float
    high: float


@dataclass(frozen=True)
class PeakShape:
    """`density` takes the distance from the peak in widths, and then the `tails`."""

    title: str
    density: Callable[..., np.ndarray]
    tails: tuple[Parameter, ...] = ()
    # Further parameters that it is charged for in the choice of shapes.
    handicap: int = 0


@dataclass(frozen=True)
class BackgroundShape:
    """A sum of `terms`, or its exponential. They take z and its place in the fit's range, 0..1, to [events, terms]."""

    title: str
    terms: Callable[[np.ndarray, np.ndarray], np.ndarray]
    logarithmic: bool

    def density(self, terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        total = terms @ coefficients
        return np.exp(np.minimum(total, 200)) if self.logarithmic else np.maximum(1 + total, TINY)


def gauss(x: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * x * x)


def double_gauss(x: np.ndarray, wide_share: float, ratio: float) -> np.ndarray:
    return (1 - wide_share) * gauss(x) + wide_share / ratio * gauss(x / ratio)


def crystal_ball(x: np.ndarray, alpha: float | np.ndarray, inverse_power: float) -> np.ndarray:
    """A Gaussian that turns into a power law `alpha` widths below its peak (Skwarnicki 1986)."""
    core = np.maximum(x, -alpha)
    return np.exp(-0.5 * core * core - np.log1p(alpha * inverse_power * (core - x)) / inverse_power)


def double_crystal_ball(x: np.ndarray, low_alpha: float, high_alpha: float, inverse_power: float) -> np.ndarray:
    return crystal_ball(-abs(x), np.where(x < 0, low_alpha, high_alpha), inverse_power)


def crystal_ball_gauss(x: np.ndarray, *tails: float) -> np.ndarray:
    wide_share, ratio, *others = tails
    return (1 - wide_share) * gauss(x) + wide_share / ratio * double_crystal_ball(x / ratio, *others)


def voigt(x: np.ndarray, natural_share: float) -> np.ndarray:
    """A Breit-Wigner seen with a Gaussian resolution."""
    return voigt_profile(x, 1 - natural_share, natural_share)


# The bounds keep a tail from becoming a second background.
WIDE_SHARE, RATIO = Parameter(0.3, 0.02, 0.8), Parameter(1.8, 1.3, 3.5)
ALPHA, INVERSE_POWER = Parameter(1.5, 0.4, 3.0), Parameter(0.2, 0.01, 0.6)
PEAKS = {
    "gauss": PeakShape("Gaussian", gauss),
    "double_gauss": PeakShape("two Gaussians", double_gauss, (WIDE_SHARE, RATIO)),
    "crystal_ball": PeakShape("Crystal Ball", crystal_ball, (ALPHA, INVERSE_POWER)),
    "double_crystal_ball": PeakShape("two-sided Crystal Ball", double_crystal_ball, (ALPHA, ALPHA, INVERSE_POWER)),
    "crystal_ball_gauss": PeakShape(
        "two-sided Crystal Ball and Gaussian", crystal_ball_gauss, (WIDE_SHARE, RATIO, ALPHA, ALPHA, INVERSE_POWER)
    ),
    # Its one parameter mimics any slight tail, and then claims much of the background.
    "voigt": PeakShape("Voigtian", voigt, (Parameter(0.2, 0.0, 0.99),), handicap=2),
}


def _chebyshev(degree: int, _: np.ndarray, place: np.ndarray) -> np.ndarray:
    return chebvander(2 * place - 1, degree)[:, 1:]


def _power(z: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(z, TINY))[:, None]


def _threshold(_: np.ndarray, place: np.ndarray) -> np.ndarray:
    return np.column_stack([np.log(np.maximum(place, 1e-3)), 2 * place - 1])


BACKGROUNDS = {
    "exponential": BackgroundShape("exponential", partial(_chebyshev, 1), True),
    "exp_quadratic": BackgroundShape("exponential of a quadratic", partial(_chebyshev, 2), True),
    "exp_cubic": BackgroundShape("exponential of a cubic", partial(_chebyshev, 3), True),
    "linear": BackgroundShape("straight line", partial(_chebyshev, 1), False),
    "quadratic": BackgroundShape("quadratic", partial(_chebyshev, 2), False),
    "cubic": BackgroundShape("cubic", partial(_chebyshev, 3), False),
    "quartic": BackgroundShape("quartic", partial(_chebyshev, 4), False),
    "power": BackgroundShape("power law", _power, True),
    "threshold": BackgroundShape("rise from a threshold", _threshold, True),
    "endpoint": BackgroundShape("fall to an endpoint", lambda z, place: _threshold(z, 1 - place), True),
}
