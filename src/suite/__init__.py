"""Learning from few or weak labels. Importing it imports no library."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lightning import LightningDataModule, LightningModule
    from torch import nn

    from suite.core.from_python import Run

__version__ = "0.3.0"


def train(
    *settings: str, config_dir: str | Path | None = None, callbacks: Any = None, logger: Any = None, **data: Any
) -> Run:
    """Run `python -m suite.run SETTINGS` in this process. A failure is an exception.

    `data` stands in for files: `images=` with `labels=`, or `events=`. `callbacks` and `logger` are Lightning's.
    """
    from suite.core import from_python

    return from_python.train(settings, config_dir, data, callbacks, logger)


def build(
    *settings: str, config_dir: str | Path | None = None, **data: Any
) -> tuple[LightningModule, LightningDataModule]:
    """An experiment's untrained module and its data, for a Trainer of your own. The arguments are those of `train`."""
    from suite.core import from_python

    return from_python.build_experiment(settings, config_dir, data)


def load(run_dir: str | Path) -> nn.Module:
    """The model of a finished run, on the CPU and in evaluation mode."""
    from suite.core.saved_model import load_model

    return load_model(Path(run_dir))
