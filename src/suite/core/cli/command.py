"""The command line of `suite.run`: Hydra's own, with short errors and honest exit codes."""

import os
import sys
import traceback
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from suite.core.cli.arguments import for_hydra
from suite.core.cli.composition import plain_config
from suite.core.cli.mistakes import explain_config_error
from suite.core.cli.sweep import SweepMonitor, post_outcome, read_axes
from suite.core.errors import Interrupted, SuiteError, exit_on_error, explain
from suite.core.files import write_text
from suite.core.runs.outcome import Outcome


def main() -> None:
    # Not every terminal has the letters of a user's file names.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    # Hydra then hands its errors to us, and does not print them itself.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    status: int | str | None = 0
    try:
        sys.argv[1:] = for_hydra(sys.argv[1:])
        hydra.main("pkg://suite.conf", "config", version_base="1.3")(job)()
    except Interrupted as stop:
        without = " without `overwrite`" if any(word.startswith("overwrite=") for word in sys.argv) else ""
        print(f"\nInterrupted. Repeat the command{without} to continue from the last checkpoint.", file=sys.stderr)
        status = stop.code
    except (HydraException, OmegaConfBaseException) as error:
        status = f"Error: {explain_config_error(error, sys.argv[1:])}"
    except Exception as error:
        # Jobs report their own errors, so in a sweep this is the launcher's: a worker was killed, say.
        if not isinstance(error, SuiteError | OSError) and SweepMonitor.active is None:
            raise
        status = f"Error: {explain(error)}"
    finally:
        if SweepMonitor.active is not None and not SweepMonitor.active.close():
            status = status or 1
    sys.exit(status)


def job(config: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    assert isinstance(hydra_config, DictConfig)
    if hydra_config.mode == RunMode.MULTIRUN:
        _sweep_job(config, hydra_config)
        return
    # Hydra would put a line of its own before an Exception.
    with exit_on_error():
        _single_run(config, hydra_config)


def _single_run(config: DictConfig, hydra_config: DictConfig) -> None:
    plain = plain_config(config, hydra_config)
    # Imported late, so that --help and a mistyped config do not wait for PyTorch.
    from suite.core.runs.runner import run

    outcome = run(plain)
    if outcome.status == "failed":
        raise SuiteError(outcome.message)
    if outcome.status == "skipped":
        print(f"Skipped: {outcome.message}. To run it again, add overwrite=true.")
    print(outcome.text())


def _sweep_job(config: DictConfig, hydra_config: DictConfig) -> None:
    sweep_dir, number = Path(hydra_config.sweep.dir), hydra_config.job.num
    try:
        plain = plain_config(config, hydra_config)
        plain["axes"] = read_axes(sweep_dir)
        # Only a job in the sweep's own process has the terminal to itself.
        plain["trainer"]["enable_progress_bar"] &= SweepMonitor.active is not None
        from suite.core.runs.runner import run

        outcome = run(plain, sweep_dir)
    except Exception as error:
        folder = sweep_dir / str(number)
        write_text(folder / "traceback.txt", traceback.format_exc())
        outcome = Outcome("failed", str(folder), explain(error))
    post_outcome(sweep_dir, number, list(hydra_config.overrides.task), outcome)
