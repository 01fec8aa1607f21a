"""`suite.train` and `suite.build`."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from lightning import LightningDataModule, LightningModule

from suite.core.cli.composition import compose_config
from suite.core.errors import SuiteError
from suite.core.runs import runner
from suite.core.runs.extensions import Extensions
from suite.core.runs.record import RESULT, read_record
from suite.core.saved_model import load_model


@dataclass(frozen=True)
class Run:
    """A finished run."""

    folder: Path
    metrics: dict[str, float]
    facts: dict[str, Any]
    summary: str  # as the command prints it

    @cached_property
    def model(self) -> Any:
        return load_model(self.folder)

    def __repr__(self) -> str:
        return self.summary


def _config(settings: Sequence[str], folder: str | Path | None) -> dict[str, Any]:
    if any(str(setting).startswith("study=") for setting in settings):
        raise SuiteError("A study is a sweep of runs: start it with python -m suite.run, or loop over its settings.")
    search = [f"hydra.searchpath=['file://{Path(folder).expanduser().resolve()}']"] if folder else []
    return compose_config(*settings, *search)


def train(
    settings: Sequence[str], config_dir: str | Path | None, data: Mapping[str, Any], callbacks: Any, logger: Any
) -> Run:
    config, extensions = _config(settings, config_dir), Extensions(callbacks, logger)
    if extensions.callbacks:
        if config["trainer"].get("callbacks"):
            raise SuiteError("Give the callbacks either as callbacks= or as +trainer.callbacks, and not as both.")
        config["trainer"]["callbacks"] = extensions.described()
    outcome = runner.run(config, in_memory=data, extensions=extensions)
    if outcome.error is not None:
        raise outcome.error
    record = read_record(Path(outcome.folder) / RESULT)
    return Run(Path(outcome.folder).absolute(), record.metrics, record.facts, outcome.text())


def build_experiment(
    settings: Sequence[str], config_dir: str | Path | None, given: Mapping[str, Any]
) -> tuple[LightningModule, LightningDataModule]:
    config = _config(settings, config_dir)
    data = runner.data_of(config, given)
    data.always_validates = True
    if not config.get("new_module"):
        raise SuiteError("This experiment is not one network that a Trainer could fit. Run it with suite.train.")
    torch.manual_seed(config["seed"])
    return pkgutil.resolve_name(config["new_module"])(config, data), data
