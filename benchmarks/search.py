"""A search as the whole command that a user types, on samples of growing size."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.searches.backgrounds import falling
from benchmarks.timing import timed

SIZES = (161_000, 2_000_000)


def measure(sizes: tuple[int, int] = SIZES) -> dict[str, float]:
    figures, costs = {}, []
    with tempfile.TemporaryDirectory() as scratch:
        for size in sizes:
            table, runs = Path(scratch, f"{size}.parquet"), Path(scratch, f"runs-{size}")
            events(size).to_parquet(table)
            settings = [f"data.files={table}", "data.z=mass", "data.features=[a,b,c,d]", f"paths.runs={runs}"]
            costs.append(timed(Path(scratch), "-m", "suite.run", "experiment=search", *settings))
            metrics = json.loads(next(runs.rglob("result.json")).read_text())["metrics"]
            name = f"search in {size:,} events"
            figures |= {f"{name}: seconds": costs[-1][0], f"{name}: peak GB": costs[-1][1]}
            figures[f"{name}: position of the peak at 3.5"] = metrics["search/position"]
    for what, small, large in zip(("time", "memory"), *costs, strict=True):
        figures[f"growth of the {what}, over that of the data"] = large / small / (sizes[1] / sizes[0])
    return figures


def events(size: int) -> pd.DataFrame:
    """Four features, two of which drift with the mass, and a cluster of signal that is 0.2% of the events."""
    rng = np.random.default_rng(0)
    signal = rng.random(size) < 0.002
    mass = np.where(signal, rng.normal(3.5, 0.12, size), falling(rng, size))
    a, b, c, d = rng.normal(1.3 * signal, np.where(signal, 0.4, 1), (4, size))
    return pd.DataFrame({"mass": mass, "a": a + mass, "b": b * mass, "c": c, "d": d})
