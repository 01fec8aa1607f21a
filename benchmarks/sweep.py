"""What a sweep of small jobs takes under each launcher, beside the same jobs in a plain loop."""

import tempfile
from pathlib import Path

from benchmarks.timing import timed

JOBS, SUBMITTED_JOBS = 60, 4
PLAIN_LOOP = f"""
from suite.core.runs import runner
from suite.core.cli.composition import compose_config

config = compose_config("experiment=digits_pca", "paths.runs=loop")
for seed in range({JOBS}):
    print(runner.run(config | {{"seed": seed}}).status)
"""


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def sweep(launcher: str, jobs: int, outcome: str) -> float:
            settings = [f"seed=range({jobs})", f"hydra/launcher={launcher}", f"paths.runs={launcher}"]
            command = ["-m", "suite.run", "-m", "experiment=digits_pca", *settings]
            return timed(folder, *command, prints=f"{jobs} {outcome}")[0] / jobs

        plain = timed(folder, "-c", PLAIN_LOOP, prints="finished\n" * JOBS)[0] / JOBS
        one_by_one = sweep("basic", JOBS, "finished")
        return {
            "a plain loop: seconds a job": plain,
            "one by one: seconds a job": one_by_one,
            "one by one: seconds that the sweep adds to a job": one_by_one - plain,
            "repeated, all finished: seconds a job": sweep("basic", JOBS, "skipped"),
            "joblib: seconds a job": sweep("joblib", JOBS, "finished"),
            "submitit, a process each: seconds a job": sweep("submitit_local", SUBMITTED_JOBS, "finished"),
        }
