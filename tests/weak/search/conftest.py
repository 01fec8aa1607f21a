import numpy as np
import pandas as pd
import pytest

from suite.weak.search.events import Spectrum
from suite.weak.search.windows import widening_edges


@pytest.fixture(scope="session")
def draw():
    """A falling mass, and a peak at 130 whose events cluster in a and b. Feature a drifts with the mass."""

    def draw(signal=0, events=6000, seed=0):
        rng = np.random.default_rng(seed)
        is_signal = rng.permutation(events) < signal
        mass = np.where(is_signal, rng.normal(130, 3, events), 100 - 40 * np.log1p(-0.9 * rng.random(events)))
        a, b = rng.normal(1.5 * is_signal, np.where(is_signal, 0.3, 1), (2, events))
        return pd.DataFrame({"mass": mass, "a": a + mass / 20, "b": b, "c": rng.exponential(size=events)})

    return draw


@pytest.fixture(scope="session")
def spectrum_of():
    def spectrum_of(table, weights=None):
        z, features = table.mass.to_numpy(), table.drop(columns="mass")
        weights = np.ones(len(z)) if weights is None else weights
        return Spectrum(list(features), features.to_numpy(np.float32), z, weights, widening_edges(z))

    return spectrum_of
