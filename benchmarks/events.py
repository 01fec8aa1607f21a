"""Training on and scoring large event tables, each as the whole command that a user types, start-up included."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import timed

SIZES = (1_000_000, 10_000_000)
FEATURES, ROW_GROUP = 20, 250_000


def measure(sizes: tuple[int, int] = SIZES) -> dict[str, float]:
    figures, seconds = {}, []
    with tempfile.TemporaryDirectory() as scratch:
        tables = [write_events(Path(scratch, f"{size}.parquet"), size) for size in sizes]
        for size, table in zip(sizes, tables, strict=True):
            run, elapsed, gigabytes = _train(table, Path(scratch, f"runs-{size}"))
            seconds.append(elapsed)
            name = f"default run on {size:,} events"
            figures |= {f"{name}: seconds": elapsed, f"{name}: peak GB": gigabytes}
            figures[f"{name}: AUC"] = json.loads((run / "result.json").read_text())["metrics"]["test/auc"]
        figures["growth of the time, over that of the data"] = seconds[1] / seconds[0] / (sizes[1] / sizes[0])

        elapsed, gigabytes = timed(Path(scratch), "-m", "suite.predict", run, tables[1], "-o", "default.parquet")
        figures["default model, Parquet to Parquet: million events a second"] = sizes[1] / elapsed / 1e6
        figures["default model, Parquet to Parquet: peak GB"] = gigabytes

        single, _, _ = _train(tables[0], Path(scratch, "single"), "replicas=1", "budget=quick", "method.trees=false")
        elapsed, gigabytes = timed(Path(scratch), "-m", "suite.predict", single, tables[1], "-o", "scores.parquet")
        figures["one network, Parquet to Parquet: million events a second"] = sizes[1] / elapsed / 1e6
        figures["one network, Parquet to Parquet: peak GB"] = gigabytes
    return figures


def write_events(path: Path, size: int) -> Path:
    """A 5% peak on a flat background. Eight features tell the classes apart, and three drift with the mass."""
    rng, writer = np.random.default_rng(0), None
    for start in range(0, size, ROW_GROUP):
        count = min(ROW_GROUP, size - start)
        signal = rng.random(count) < 0.05
        mass = np.where(signal, rng.normal(125, 4, count), rng.uniform(100, 180, count)).astype(np.float32)
        features = rng.standard_normal((FEATURES, count), dtype=np.float32)
        features[:8] += np.float32(0.5) * signal
        features[6:9] += (mass - 140) / 40
        columns = {f"x{number}": values for number, values in enumerate(features)}
        table = pa.table(columns | {"mass": mass, "weight": rng.uniform(0.5, 1.5, count), "signal": signal})
        writer = writer or pq.ParquetWriter(path, table.schema, use_dictionary=False)
        writer.write_table(table)
    assert writer is not None
    writer.close()
    return path


def _train(table: Path, runs: Path, *overrides: str) -> tuple[Path, float, float]:
    data = [f"data.files={table}", "data.z=mass", "data.bins=16", "data.weight=weight", "data.label=signal"]
    costs = timed(table.parent, "-m", "suite.run", "experiment=events", *data, f"paths.runs={runs}", *overrides)
    return next(runs.rglob("result.json")).parent, *costs


if __name__ == "__main__":
    print(measure())
