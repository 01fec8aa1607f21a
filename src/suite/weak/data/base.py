"""The LightningDataModule that all data sets of this family share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, cast

from torch import Tensor

from suite.core.data import DataSet, Epochs
from suite.weak.data.batches import BatchEvents
from suite.weak.data.events import LabeledEvents, require_distinct_fractions
from suite.weak.methods.base import ReplicaMethod


@dataclass(frozen=True)
class Split:
    training: LabeledEvents
    held_out: LabeledEvents
    feature_names: list[str]
    edges: Tensor  # [bins + 1]


class EventData(DataSet):
    """A data set provides `load` and `fingerprint`."""

    title: ClassVar[str]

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
        training = self.split.training
        return {
            "data": self.title,
            "training_events": len(training.bins),
            "held_out_events": len(self.split.held_out.bins),
            "held_out_background": int((~self.split.held_out.labels).sum()),
            "occupied_bins": len(training.occupied()),
            "edges": self.split.edges.tolist(),
            "fractions": training.fractions.double().round(decimals=4).tolist(),
        }

    def portrait(self) -> dict[str, Any]:
        """Short lists from which a report draws the data. They are published with the results."""
        return {}

    def train_dataloader(self) -> Epochs:
        assert self.trainer is not None
        method = cast(ReplicaMethod, self.trainer.lightning_module)
        events = self.split.training.to(self.trainer.strategy.root_device)
        if method.uses_labels:
            return method.epochs(events, self.batch_events)
        require_distinct_fractions(events)
        return method.epochs(events.without_labels(), self.batch_events)
