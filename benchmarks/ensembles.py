"""Every weak method's whole schedule beside its textbook version's, on the toy and on a table of more features."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.events import FEATURES, write_events
from benchmarks.textbook_weak import METHODS
from benchmarks.weak_contest import aucs_of, contest

EVENTS, BINS = 100_000, 40


def measure() -> dict[str, float]:
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        table = table_overrides(Path(scratch))
        for method in METHODS:
            for case, overrides in (("toy", [f"experiment=toy_{method}"]), ("table", [*table, f"method={method}"])):
                name, seconds = f"{method}, {case}", {}
                for side, traces in contest(*overrides).items():
                    seconds[side] = figures[f"{name}, {side}: seconds"] = sum(trace.seconds[-1] for trace in traces)
                    figures[f"{name}, {side}: median AUC"] = np.median(aucs_of(traces)[-1])
                figures[f"{name}: speed-up"] = seconds["plain"] / seconds["replicas"]
    return figures


def table_overrides(folder: Path) -> list[str]:
    path = write_events(folder / "events.parquet", EVENTS)
    features = ",".join(f"x{number}" for number in range(FEATURES))
    columns = ["data.z=mass", "data.label=signal", f"data.features=[{features}]"]
    return ["experiment=events", f"data.files='{path}'", f"data.bins={BINS}", *columns]
