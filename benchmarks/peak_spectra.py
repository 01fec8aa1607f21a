"""Generated spectra with a known yield. A name with a star is a shape that the fit does not have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

LOW, HIGH = 100, 180
# Draws of the distance from the peak, in widths.
SIGNALS = {
    "Gaussian": lambda random, n: random.normal(size=n),
    "two Gaussians": lambda random, n: random.normal(size=n) * np.where(random.random(n) < 0.35, 1.9, 0.9),
    "Crystal Ball": lambda random, n: stats.crystalball.rvs(1.4, 4, size=n, random_state=random),
    "Voigtian": lambda random, n: 0.8 * random.normal(size=n) + 0.4 * random.standard_cauchy(n),
    "Student*": lambda random, n: random.standard_t(5, n),
    "Johnson*": lambda random, n: 0.3 + 1.6 * stats.johnsonsu.rvs(0.4, 1.8, size=n, random_state=random),
    "logistic*": lambda random, n: random.logistic(0, 0.6, n),
    "skew normal*": lambda random, n: 1.5 * stats.skewnorm.rvs(3, size=n, random_state=random) - 0.8,
    "varying resolution*": lambda random, n: random.normal(size=n) * random.lognormal(0, 0.3, n),
}
# Densities along the range, 0..1, with a drawn number that varies each.
BACKGROUNDS = {
    "exponential": lambda u, a: np.exp(-(0.3 + 3 * a) * u),
    "line": lambda u, a: 1 + (1.4 * a - 0.8) * u,
    "quadratic": lambda u, a: 1 + u - (0.6 + a) * u**2,
    "dijet*": lambda u, a: (1 - u / 3) ** 4 * (1 + u) ** (-1 - 3 * a),
    "turn-on*": lambda u, a: np.exp(-2 * u) / (1 + np.exp(-7 * (u + 0.1 * a))),
    "two exponentials*": lambda u, a: (0.5 + a) * np.exp(-6 * u) + 0.5 * np.exp(-0.5 * u),
    "root*": lambda u, a: np.sqrt(u + 0.02 + 0.1 * a),
}
FEATURES = ["a", "b", "c"]


@dataclass(frozen=True)
class Generated:
    shapes: tuple[str, str]
    stated_peak: float  # up to a width off
    events: pd.DataFrame  # mass, weight and the features
    simulation: pd.DataFrame  # much more signal, whose weights sum to the expected yield


def generate(seed: int, signal_scale: float = 1) -> Generated:
    """2,000 to 100,000 background events, and a signal of 10 to 80 times the root of the background under it.

    One feature drifts with the background's mass, so that a cut tilts it. Every fourth spectrum has weights.
    """
    random = np.random.default_rng(seed)
    names = list(SIGNALS)[seed % len(SIGNALS)], list(BACKGROUNDS)[seed % len(BACKGROUNDS)]
    background, width, strength = np.exp(random.uniform(np.log([2000, 0.012, 10]), np.log([100_000, 0.07, 80])))
    place, separation = random.uniform([0.35, 0.6], [0.65, 1.4])
    expected = signal_scale * strength * np.sqrt(4 * width * background)

    def table(places: np.ndarray, centres: np.ndarray) -> pd.DataFrame:
        events = pd.DataFrame(centres + random.normal(size=(len(places), len(FEATURES))), columns=FEATURES)
        weights = random.gamma(4, 0.25, len(places)) if seed % 4 == 0 else 1.0
        return events.assign(mass=LOW + (HIGH - LOW) * places, weight=weights)[(places > 0) & (places < 1)]

    def signal(count: int) -> pd.DataFrame:
        return table(place + width * SIGNALS[names[0]](random, count), separation * np.array([1, 1, 0.5]))

    grid = np.linspace(0, 1, 2001)
    running = np.r_[0, BACKGROUNDS[names[1]]((grid[1:] + grid[:-1]) / 2, random.random()).cumsum()]
    places = np.interp(random.random(random.poisson(background)), running / running[-1], grid)
    events = pd.concat([signal(random.poisson(expected)), table(places, np.outer(places - 0.5, [0, 0, 0.5]))])
    simulation = signal(200_000).assign(weight=expected / 200_000)
    stated = LOW + (HIGH - LOW) * (place + width * random.uniform(-1, 1))
    return Generated(names, stated, events.sample(frac=1, random_state=seed).reset_index(drop=True), simulation)
