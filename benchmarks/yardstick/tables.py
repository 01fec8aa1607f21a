"""The study's tables. Each function takes a seed and a folder for its table of fractions."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.yardstick import generated
from suite.weak.spectrum.candidates import Shapes
from suite.weak.spectrum.fit import fit_peak

Features = Callable[[np.ndarray, np.random.Generator], np.ndarray]
EDGES = np.linspace(100, 160, 13)
TEST_EVENTS = 40_000
# Where the test events come from elsewhere, a run need hold out only a few.
FEW_HELD_OUT = "data.test_share=0.05"


@dataclass(frozen=True)
class Table:
    settings: list[str]
    events: pd.DataFrame | None = None  # without it, the settings name the files
    test: pd.DataFrame | None = None  # with `signal`, and `bin` where there is a z; without it, the run's own
    sweights: Callable[[np.ndarray], np.ndarray] | None = None  # of z, which then stand in for the truth
    figure: str = "auc"  # by which the rivals are tuned
    bags: int = 5


def packaged(name: str, seed: int, folder: Path) -> Table:
    return Table([f"experiment={name}_robust_wsc", "data.split_seed=0"])


def lhcb_d0(seed: int, folder: Path) -> Table:
    """Every event is a test event, and is scored out of fold. The outermost 0.5 MeV are depleted."""
    events = pd.read_csv(_real("lhcb_d0/D0KpiData.csv.gz")).query("1815.5 < mass < 1914.5")
    fit, edges = fit_peak(events.mass.to_numpy(), np.ones(len(events)), Shapes(1865)), np.linspace(1815.5, 1914.5, 34)
    sweights = partial(np.interp, xp=fit.sweight_curve()[0], fp=fit.sweight_curve()[1])
    fractions = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "fraction": fit.fractions(edges)})
    settings = [
        *_settings(["decaytime", "pt", "ipchi2"], fractions, folder),
        "data.z=mass",
        "data.folds=3",
        f"data.split_seed={seed}",
    ]
    return Table(settings, events, events.assign(signal=sweights(events.mass)), sweights)


def lhco(seed: int, folder: Path) -> Table:
    """60,000 background events with 380 of signal, against 60,000 of background."""
    features, benchmark = ["mj1", "delta_mj", "tau21_1", "tau21_2"], pd.read_parquet(_real("lhco/benchmark.parquet"))
    signal = benchmark[benchmark.label == 1].sample(380, random_state=seed).assign(batch=1)
    background = benchmark[benchmark.label == 0].sample(120_000, random_state=seed).assign(batch=np.arange(120_000) % 2)
    test = pd.concat(pd.read_parquet(_real(f"lhco/extra_{kind}.parquet")) for kind in ("signal", "background"))
    events, test = (frame.assign(signal=frame.label == 1) for frame in (pd.concat([signal, background]), test))
    return Table(_grouped(events, features, folder), events, test, figure="significance_improvement", bags=20)


def adult(size: int, alike: bool, seed: int, folder: Path) -> Table:
    rows = pd.read_csv(_real("adult/adult.data.gz"), skipinitialspace=True).sample(frac=1, random_state=0)
    features, rows = list(rows.columns[:-1]), rows.assign(signal=rows.Salary == ">50K")
    events = rows[:26_048].sample(frac=1, random_state=seed)
    events = events.sort_values(["education-num", "age"], kind="stable") if alike else events
    events = events.assign(batch=np.arange(len(events)) // size)
    # No value is missing, and a capital gain of 99,999 is real.
    return Table([*_grouped(events, features, folder), "data.missing=-1"], events, rows[26_048:])


def peak(features: Features, count: int, share: float, drift: float, seed: int, folder: Path) -> Table:
    """A peak on a falling spectrum. The last four features move by `drift` across it."""
    rng = np.random.default_rng([seed, count])

    def draw(count: int, share: float) -> pd.DataFrame:
        signal = rng.random(count) < share
        falling = 100 - 40 * np.log1p(rng.random(count) * np.expm1(-1.5))
        mass, frame = np.where(signal, rng.normal(125, 4, count), falling), _frame(features, signal, rng)
        frame.iloc[:, -4:] += drift * (mass[:, None] - 130) / 60
        return frame.assign(mass=mass, signal=signal, bin=np.digitize(mass, EDGES[1:-1]))

    events, test = draw(count, share), draw(TEST_EVENTS, 0.25)
    fractions = pd.DataFrame({"low": EDGES[:-1], "high": EDGES[1:], "fraction": events.groupby("bin").signal.mean()})
    settings = _settings(list(events.columns[:-3]), fractions, folder)
    return Table([*settings, "data.z=mass", "data.label=signal", FEW_HELD_OUT], events, test)


def batches(seed: int, folder: Path) -> Table:
    """300 groups, each with its own share of signal."""
    rng = np.random.default_rng(seed)
    batch = rng.integers(300, size=24_000)
    signal, test_signal = rng.random(len(batch)) < rng.beta(2, 5, 300)[batch], rng.random(TEST_EVENTS) < 0.25
    events, test = (
        _frame(generated.several_processes, side, rng).assign(signal=side) for side in (signal, test_signal)
    )
    return Table(
        _grouped(events.assign(batch=batch), list(events.columns[:-1]), folder), events.assign(batch=batch), test
    )


TABLES: dict[str, Callable[[int, Path], Table]] = {
    "cms": partial(packaged, "cms"),
    "cms_pt": partial(packaged, "cms_pt"),
    "atlas": partial(packaged, "atlas"),
    "lhcb_d0": lhcb_d0,
    "lhco": lhco,
    "adult_random": partial(adult, 32, False),
    "adult_alike": partial(adult, 64, True),
    "long_tails": partial(peak, generated.long_tails, 25_000, 0.1, 0),
    "useless": partial(peak, generated.useless, 25_000, 0.1, 0),
    "faint": partial(peak, generated.compact, 80_000, 0.005, 0),
    "sharp_edges": partial(peak, generated.sharp_edges, 25_000, 0.1, 0),
    "drift": partial(peak, generated.several_processes, 25_000, 0.1, 1.5),
    "batches": batches,
}


def _real(name: str) -> Path:
    return Path(os.environ["SUITE_DATA"], name)


def _frame(features: Features, signal: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(features(signal, rng)).add_prefix("x")


def _settings(features: list[str], fractions: pd.DataFrame, folder: Path) -> list[str]:
    fractions.to_csv(folder / "fractions.csv", index=False)
    return ["experiment=events", f"data.features={features}", f"data.fractions='{folder / 'fractions.csv'}'"]


def _grouped(events: pd.DataFrame, features: list[str], folder: Path) -> list[str]:
    fractions = events.groupby("batch").signal.mean().rename_axis("group").reset_index(name="fraction")
    return [*_settings(features, fractions, folder), "data.group=batch", "data.label=signal", FEW_HELD_OUT]
