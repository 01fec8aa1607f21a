"""The suite's own training, as the benchmarks call it from Python."""

import tempfile
from pathlib import Path

import torch
from lightning import LightningDataModule

from suite.core.cli.composition import compose_config
from suite.core.method import Method
from suite.core.runs import runner, training
from suite.core.runs.tracking import Tracker


def fit(method: Method, data: LightningDataModule, options: dict, device: torch.device, seed: int) -> None:
    """With checkpoints, as a run has them, in a folder that is then thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        progress = training.Progress(seed, Path(folder) / training.CHECKPOINT, Tracker())
        training.fit(method, data, options, device, progress)


def finished_run(*overrides: str) -> Path:
    outcome = runner.run(compose_config(*overrides))
    if outcome.status != "finished":
        raise RuntimeError(outcome.message)
    return Path(outcome.folder)
