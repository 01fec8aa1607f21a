"""Where a run's curves and results go besides its own folder."""

from collections.abc import Mapping
from pathlib import Path

from suite.core.runs.record import Record

# At the top of the run's folder, where an interruption keeps it and overwrite=true removes it.
RUN_ID = "wandb_id.txt"


class Tracker:
    """`logger=csv`: nowhere. Every run's folder holds its curves in `metrics.csv`."""

    def start(self, record: Record, folder: Path) -> None:
        """Called before training, and again when an interrupted run continues."""

    def log_epoch(self, point: Mapping[str, float]) -> None:
        """`point` holds `epoch`, counted from 1, and one value of each learning curve."""

    def log_result(self, record: Record, figures: Mapping[str, Path]) -> None:
        """Called once `result.json` is written. `figures` are PNG plots, none of which shows users' data."""

    def finish(self, succeeded: bool) -> None:
        """Called after every `start`, however the run ended."""
