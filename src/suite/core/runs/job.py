"""The contract between the runner and a family: its pipeline takes a `Job` and returns `Findings`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import torch
from lightning import LightningDataModule
from lightning.pytorch.callbacks import Callback
from matplotlib.figure import Figure

from suite.core.data import DataSet
from suite.core.method import Method
from suite.core.runs import training
from suite.core.runs.extensions import Extensions
from suite.core.runs.tracking import Tracker
from suite.core.saved_model import Portable


@dataclass
class Job:
    config: dict[str, Any]
    data: DataSet
    device: torch.device
    trainer_options: dict[str, Any]
    progress: training.Progress
    extensions: Extensions = field(default_factory=Extensions)
    is_stage: bool = False

    def fit(
        self, method: Method, data: LightningDataModule | None = None, callbacks: Sequence[Callback] = ()
    ) -> list[dict[str, float]]:
        """Train `method`, on the job's data by default, and return one point of its learning curves an epoch."""
        options = self.extensions.applied_to(self.trainer_options, self.is_stage)
        options["callbacks"] = [*callbacks, *options["callbacks"]]
        training.fit(method, data or self.data, options, self.device, self.progress)
        return self.progress.history

    def stage(self, name: str) -> Self:
        """For a further network of the same run, such as a fold's: it has its own checkpoint, and logs nothing.

        `name` is `fold-N`, by which the runner knows that checkpoint from a user's.
        """
        checkpoint = self.progress.path.with_stem(name)
        progress = training.Progress(self.progress.seed, checkpoint, Tracker())
        return replace(self, progress=progress, is_stage=True)


@dataclass
class Findings:
    """The fields up to `facts` are those of `suite.core.runs.record.Record`."""

    model: Portable | None  # None for an analysis that ends in figures alone
    headline: str  # a few words for a sweep's progress line
    summary: list[tuple[str, str]]  # the lines that a single run prints, as (label, text)
    metrics: dict[str, float]
    unavailable: dict[str, str] = field(default_factory=dict)
    replicas: dict[str, list[float]] = field(default_factory=dict)
    curves: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    private_figures: dict[str, Figure] = field(default_factory=dict)  # they show users' data, so no tracker gets them
    files: dict[str, str] = field(default_factory=dict)  # further text files for the run's folder, by name
