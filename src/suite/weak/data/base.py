"""The LightningDataModule that all data sets of this family share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from torch import Tensor

from suite.core.data import DataSet
from suite.weak.data.batches import BatchEvents
from suite.weak.data.events import BinnedEvents, LabeledEvents


@dataclass(frozen=True)
class Split:
    """Both sides are `LabeledEvents` where the truth is known. A missing feature is NaN."""

    training: BinnedEvents
    held_out: BinnedEvents
    feature_names: list[str]
    edges: Tensor  # [bins + 1]
    z_name: str = "z"
    z: tuple[Tensor, Tensor] | None = None  # of both sides; without it, each event lies at its bin's centre
    missing: float | None = None  # what stands for a missing value in the files

    def z_values(self) -> tuple[Tensor, Tensor]:
        centres = ((self.edges[1:] + self.edges[:-1]) / 2).float()
        return self.z or (centres[self.training.bins], centres[self.held_out.bins])


class EventData(DataSet):
    """A data set provides `load` and `fingerprint`."""

    title: str
    # A method that takes one step a bin goes through the bins again until an epoch has this many.
    fewest_steps = 1

    def __init__(self, batch_events: BatchEvents = "all", tuning: bool = False) -> None:
        super().__init__()
        self.batch_events = batch_events
        self.tuning = tuning

    def load(self) -> Split:
        """With `tuning`, the held-out events must be others than those of the test."""
        raise NotImplementedError

    @cached_property
    def split(self) -> Split:
        return self.load()

    def facts(self) -> dict[str, Any]:
        training, held_out = self.split.training, self.split.held_out
        truth = {"held_out_background": int((~held_out.labels).sum())} if isinstance(held_out, LabeledEvents) else {}
        return {
            "data": self.title,
            "training_events": len(training.bins),
            "held_out_events": len(held_out.bins),
            **truth,
            "occupied_bins": len(training.occupied()),
            "edges": self.split.edges.tolist(),
            "fractions": training.fractions.double().round(decimals=4).tolist(),
        }

    def portrait(self) -> dict[str, Any]:
        """Short lists from which a report draws the data. They are published with the results."""
        return {}

    def folds(self) -> tuple[Tensor, Tensor] | None:
        """For out-of-fold scores: each training event's key and fold."""
        return None
