import numpy as np
import pytest

from suite.weak.io.reading import Request
from suite.weak.spectrum.known_peak import KnownPeak


@pytest.fixture(scope="session")
def masses():
    """A Gaussian of width 2 at 125, whose events come first, on an exponential from 100 to 160."""

    def masses(signal=2000, background=20_000, seed=0):
        rng = np.random.default_rng(seed)
        falling = 100 - 40 * np.log1p(rng.random(background) * np.expm1(-60 / 40))
        return np.r_[rng.normal(125, 2, signal), falling]

    return masses


@pytest.fixture(scope="session")
def fit_of():
    """With the true shapes, unless others are named."""

    def fit_of(z, weights=None, peak=124, bins=None, **settings):
        settings = {"signal_shape": "gauss", "background_shape": "exponential"} | settings
        known = KnownPeak(Request("mass", weight="w"), peak, **settings)
        return known.fit(z, np.ones(len(z)) if weights is None else weights, bins)

    return fit_of
