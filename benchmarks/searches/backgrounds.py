"""Backgrounds without a peak. Each gives a table whose z is `mass`."""

from pathlib import Path

import numpy as np
import pandas as pd

JET_FEATURES = ["mj1", "delta_mj", "tau21_1", "tau21_2"]


def jets(root: Path, name: str) -> pd.DataFrame:
    """The LHC Olympics' `background` or `signal` events."""
    table = pd.read_parquet(root / f"extra_{name}.parquet")
    if name == "background":
        table = pd.concat([pd.read_parquet(root / "benchmark.parquet").query("label == 0"), table])
    return table[JET_FEATURES].astype(float)


def falling(rng: np.random.Generator, count: int) -> np.ndarray:
    """2.8 plus an exponential of mean 0.5, below 5."""
    return 2.8 - 0.5 * np.log1p(rng.random(count) * np.expm1(-4.4))


def shifted(table: pd.DataFrame) -> pd.DataFrame:
    """The hard variant of Hallin et al. 2022: a tenth of the mass is added to both jet-mass features."""
    return table.assign(mj1=table.mj1 + table.mass / 10, delta_mj=table.delta_mj + table.mass / 10)


def _named(columns: np.ndarray, mass: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({f"x{number}": column for number, column in enumerate(columns)}).assign(mass=mass)


def dijets(rng, count, root):
    table = jets(root, "background")
    table = table.sample(count or len(table), random_state=rng)
    return table.assign(mass=falling(rng, len(table)))


def power_law(rng, count, root):
    return _named(rng.standard_t(3, (8, count)), 200 * (1 + rng.pareto(3, count)))


def turn_on(rng, count, root):
    """The spectrum itself has a broad maximum and a narrow peak, which no feature shares."""
    mass = np.where(rng.random(count) < 0.05, rng.normal(91, 3, count), rng.gamma(6, 20, count))
    return _named(rng.exponential(size=(3, count)), mass)


def coarse(rng, count, root):
    """Whole numbers, a flag, missing values and a spike at zero, under a rounded mass."""
    columns = [rng.poisson(3, count), rng.random(count) < 0.2, *rng.lognormal(size=(3, count))]
    columns[2][rng.random(count) < 0.3], columns[3][rng.random(count) < 0.4] = np.nan, 0
    return _named(np.array(columns, float), rng.uniform(100, 180, count).round())


def weighted(rng, count, root):
    """Generated flat and weighted to fall, with some negative weights."""
    table = _named(rng.normal(size=(4, count)), rng.uniform(1, 4, count))
    signs = np.where(rng.random(count) < 0.1, -1, 1)
    return table.assign(weight=signs * np.exp(-2 * table.mass + 0.3 * table.x0) * rng.lognormal(0, 0.4, count))


def shifted_dijets(rng, count, root):
    return shifted(dijets(rng, count, root))


def stretched_dijets(rng, count, root):
    """The masses grow with z, and the other features change their shapes."""
    table = dijets(rng, count, root)
    scale = table.mass / 3.5
    return table.assign(mj1=table.mj1 * scale, delta_mj=table.delta_mj * scale**2, tau21_1=table.tau21_1**scale)


def turning(rng, count, root):
    """A correlation runs from -0.6 to 0.6 along z, where no single feature shows it, and one mean is a parabola."""
    mass, columns = falling(rng, count), rng.normal(size=(4, count))
    correlation = 0.6 * np.tanh(1.5 * (mass - 3.5))
    columns[1] = correlation * columns[0] + np.sqrt(1 - correlation**2) * columns[1]
    columns[2] += (mass - 3.6) ** 2
    return _named(columns, mass)


def two_processes(rng, count, root):
    """The rarer one falls more slowly, and is a cluster in the features."""
    rare = rng.random(count) < 0.1
    columns = rng.normal(1.5 * rare, np.where(rare, 0.5, 1), (5, count))
    return _named(columns, 100 + rng.exponential(np.where(rare, 45, 25)))


def decays(rng, count, root):
    """Two-body kinematics, in which the features together give z, and a multiplicity that grows with it."""
    mass, gap = 500 * (1 + rng.pareto(5, count)), rng.uniform(0, 1.3, count)
    momenta = mass / (2 * np.cosh(gap / 2)) * rng.normal(1, 0.1, (2, count))
    return _named(np.array([*momenta, gap, rng.poisson(8 * np.log(mass / 50))]), mass)


INDEPENDENT = dijets, power_law, turn_on, coarse, weighted
FOLLOWING = shifted_dijets, stretched_dijets, turning, two_processes, decays
BACKGROUNDS = {make.__name__: make for make in INDEPENDENT + FOLLOWING}
