"""How long a sweep of 200 small jobs takes, and how long it takes to find them all finished."""

import subprocess
import sys
import tempfile
import time

SWEEP = [sys.executable, "-m", "suite.run", "-m", "experiment=digits_pca", "seed=range(200)"]


def measure() -> dict[str, float]:
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments, expected in (
            ("first time, under joblib", ["hydra/launcher=joblib"], "200 finished"),
            ("repeated", [], "200 skipped"),
        ):
            started = time.perf_counter()
            result = subprocess.run([*SWEEP, *arguments], cwd=folder, check=True, capture_output=True, text=True)
            figures[f"200 jobs, {name}: seconds"] = time.perf_counter() - started
            if expected not in result.stdout:
                raise RuntimeError(f"Expected {expected}:\n{result.stdout[-500:]}")
    return figures
