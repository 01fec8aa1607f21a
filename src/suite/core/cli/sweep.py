"""A sweep's progress and its list of failures, under any launcher.

Jobs may run in other processes or on other machines, so each leaves its outcome in the sweep's folder.
"""

import json
import math
import threading
import time
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig
from tqdm import tqdm

from suite.conf.keys import AXIS_KEYS
from suite.core.cli.composition import refuse_unapplied, runs_folder, use_config_folders
from suite.core.errors import SuiteError
from suite.core.files import write_json
from suite.core.runs.outcome import Outcome

POLL_SECONDS = 0.3
AXES = "axes.json"


def post_outcome(sweep_dir: Path, number: int, overrides: list[str], outcome: Outcome) -> None:
    write_json(sweep_dir / f"{number}.json", {"overrides": overrides, "outcome": asdict(replace(outcome, error=None))})


def read_axes(sweep_dir: Path) -> dict[str, list[str]]:
    return json.loads((sweep_dir / AXES).read_text(encoding="utf-8"))


class StartMonitor(Callback):
    """Launchers pickle Hydra's callbacks for their jobs, so this one keeps no state."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            SweepMonitor.active = SweepMonitor(config)
        except Exception as error:
            # Hydra turns an Exception in a callback into a warning.
            raise SystemExit(f"Error: {error}") from error


class SweepMonitor:
    # The monitor of the sweep that this process launched, until the command closes it.
    active: ClassVar["SweepMonitor | None"] = None

    def __init__(self, config: DictConfig) -> None:
        use_config_folders(config.hydra)
        refuse_unapplied(config, config.hydra.runtime.choices)
        params = config.hydra.sweeper.get("params") or {}
        arguments = [f"{key}={values}" for key, values in params.items()] + list(config.hydra.overrides.task)
        values = {
            override.key_or_group: list(override.sweep_string_iterator()) if override.is_discrete_sweep() else [""]
            for override in OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides(arguments)
        }
        sizes = {key: len(choices) for key, choices in values.items()}
        if sizes.get("study", 1) > 1:
            raise SuiteError("Run one study at a time: Hydra drops the sweep of a study that is itself swept.")
        if sizes.get("paths.runs", 1) > 1:
            raise SuiteError("A sweep has one paths.runs. If its name holds a comma, quote it: \"paths.runs='a,b'\".")
        if empty := [key for key, size in sizes.items() if size == 0]:
            raise SuiteError(f"The sweep over {empty[0]} has no values.")
        self.swept = {key for key, size in sizes.items() if size > 1}
        self.total = math.prod(sizes.values())
        self.folder = Path(config.hydra.sweep.dir)
        self.runs = runs_folder(config.paths.runs)
        write_json(self.folder / AXES, {key: values[key] for key in AXIS_KEYS if key in self.swept})
        self.jobs: dict[str, tuple[str, Outcome]] = {}
        self.started = time.perf_counter()
        self.stop = threading.Event()
        self.watcher = threading.Thread(target=self._watch, daemon=True)
        self.watcher.start()

    def _watch(self) -> None:
        while not self.stop.wait(POLL_SECONDS):
            self._show_new_outcomes()

    def _show_new_outcomes(self) -> None:
        new = [path for path in self.folder.glob("[0-9]*.json") if path.name not in self.jobs]
        for path in sorted(new, key=lambda path: int(path.stem)):
            posted = json.loads(path.read_text(encoding="utf-8"))
            swept = [item for item in posted["overrides"] if item.split("=")[0].lstrip("+") in self.swept]
            name, outcome = " ".join(swept or posted["overrides"]), Outcome(**posted["outcome"])
            self.jobs[path.name] = name, outcome
            elapsed = tqdm.format_interval(time.perf_counter() - self.started)
            first_line = outcome.message.partition("\n")[0]
            tqdm.write(f"[{len(self.jobs)}/{self.total} {elapsed}] {outcome.status:8} {name}: {first_line}")

    def close(self) -> bool:
        """Print the totals and every failure, and say whether all jobs have a result."""
        SweepMonitor.active = None
        self.stop.set()
        self.watcher.join()
        self._show_new_outcomes()
        if not self.jobs:
            return False
        counts = Counter(outcome.status for _, outcome in self.jobs.values())
        missing = self.total - len(self.jobs)
        print(
            f"\n{counts['finished']} finished, {counts['skipped']} skipped, {counts['failed']} failed"
            + (f", {missing} not run to the end" if missing else "")
            + f". Runs are in {self.runs}"
        )
        for name, outcome in self.jobs.values():
            if outcome.status == "failed":
                print(f"\nFailed: {name}\n  in {outcome.folder}\n  " + outcome.message.replace("\n", "\n  "))
        return not counts["failed"] and not missing
