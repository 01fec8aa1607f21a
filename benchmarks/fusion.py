"""A default run of `fusion` on LFW, and then one with other labels, which reuses its label-free work."""

import tempfile
from pathlib import Path

from benchmarks.timing import timed


def measure() -> dict[str, float]:
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, column in (("first run", "fewest"), ("other labels", "all")):
            command = ["-m", "suite.run", "experiment=lfw_fusion", f"column={column}", "paths.cache=cache"]
            figures[f"{name}: seconds"], figures[f"{name}: peak GB"] = timed(Path(scratch), *command)
    return figures
