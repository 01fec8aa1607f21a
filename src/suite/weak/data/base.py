"""The LightningDataModule that all data sets of this family share."""

import copy
import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import torch
from torch import Tensor, nn

from suite.core.data import DataSet, Epochs
from suite.core.errors import SuiteError
from suite.weak.data.batches import BatchEvents
from suite.weak.data.events import BinnedEvents, LabeledEvents, require_distinct_fractions
from suite.weak.data.split import Split
from suite.weak.io.row_keys import lots, row_keys

Events = TypeVar("Events", bound=BinnedEvents)
CHUNK = 1 << 16
# Of the training side, for a Trainer of the user's, and the purpose for which its lots are drawn.
OWN_VALIDATION_SHARE, VALIDATION = 0.1, 100
MOST_VALIDATED = 50_000


class EventData(DataSet):
    """A data set provides `load` and `fingerprint`. Its loaders give the events as the Trainer's module takes them."""

    title: str
    # A method that takes one step a bin goes through the bins again until an epoch has this many.
    fewest_steps = 1
    # The user's statement that, within each class, the features do not depend on z.
    independent = False
    _inputs: tuple[nn.Module, BinnedEvents] | None = None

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

    def with_fractions_of(self, events: BinnedEvents, rows: Tensor | slice) -> BinnedEvents:
        """Where labels give the fractions, those of `rows` alone."""
        return events

    def training_on(self, rows: Tensor) -> Self:
        """A copy that keeps only those of the training events."""
        part, split, (z, held_out_z) = copy.copy(self), self.split, self.split.z_values()
        training = self.with_fractions_of(split.training, rows).subset(rows)
        part.split = replace(split, training=training, z=(z[rows], held_out_z))
        part._inputs = None
        return part

    def trained(self) -> tuple[BinnedEvents, Tensor]:
        """The events that a module is fitted on, and their z."""
        events, z = self.split.training, self.split.z_values()[0]
        if (rows := self._set_aside) is None:
            return events, z
        return self.with_fractions_of(events, ~rows).subset(~rows), z[~rows]

    def training_inputs(self, preparation: nn.Module) -> BinnedEvents:
        if self._inputs is None or self._inputs[0] is not preparation:
            self._inputs = preparation, prepared(*self.trained(), preparation)
        return self._inputs[1]

    def teardown(self, stage: str) -> None:
        self._inputs = None

    def require_fit_for(self, uses_labels: bool) -> None:
        if not uses_labels:
            require_distinct_fractions(self.split.training)
        elif not isinstance(self.split.training, LabeledEvents):
            raise SuiteError("This method trains on truth labels. Give data.label, or choose a weak method.")

    def train_dataloader(self) -> Epochs:
        """Only a method that declares so gets the events' labels."""
        method = self._module()
        self.require_fit_for(method.uses_labels)
        events = self.training_inputs(method.scorer.preparation)
        events = events if method.uses_labels else events.without_labels()
        once = method.epochs(events.to(self.device()), self.batch_events)
        rounds = math.ceil(self.fewest_steps / len(once))
        return Epochs(lambda: (batch for _ in range(rounds) for batch in once), rounds * len(once))

    def val_dataloader(self) -> Any:
        if self.tuning:
            events, z = self.split.held_out, self.split.z_values()[1]
        elif (rows := self._set_aside) is not None:
            events = self.with_fractions_of(self.split.training, ~rows).subset(rows)
            z = self.split.z_values()[0][rows]
        else:
            return []
        sample = slice(None, None, math.ceil(len(z) / MOST_VALIDATED))
        return self._whole(events.subset(sample), z[sample])

    def test_dataloader(self) -> Epochs:
        if self.tuning:
            raise SuiteError("With data.tuning=true the test events stay untouched. Validate, or leave it out.")
        return self._whole(self.split.held_out, self.split.z_values()[1])

    def predict_dataloader(self) -> Epochs:
        """The held-out events."""
        return self._whole(self.split.held_out, self.split.z_values()[1])

    @cached_property
    def _set_aside(self) -> Tensor | None:
        if not self.always_validates or self.tuning:
            return None
        events, z = self.split.training, self.split.z_values()[0]
        known_by = [events.bins] if events.whole_groups else [*events.features.T, z]
        keys = row_keys(column.numpy() for column in known_by)
        return torch.from_numpy(lots(keys, 0, VALIDATION) < OWN_VALIDATION_SHARE)

    def _whole(self, events: BinnedEvents, z: Tensor) -> Epochs:
        """One batch, because the figures of merit rank all events."""
        inputs = prepared(events, z, self._module().scorer.preparation).to(self.device())
        return Epochs(lambda: iter([inputs]), 1)

    def _module(self) -> Any:
        if self.trainer is None:
            raise SuiteError("The method cuts these batches, so give the Trainer this DataModule, and not its loader.")
        return self.trainer.lightning_module


def prepared(events: Events, z: Tensor, preparation: nn.Module) -> Events:
    """With a network's inputs in place of the features."""
    device, inputs = next(preparation.buffers()).device, None
    for start in range(0, max(len(z), 1), CHUNK):
        rows = slice(start, start + CHUNK)
        piece = preparation(torch.cat([events.features[rows].T, z[None, rows]]).to(device)).T
        inputs = events.features.new_empty(len(z), piece.shape[1]) if inputs is None else inputs
        inputs[rows] = piece.to(inputs.device)
    assert inputs is not None
    return replace(events, features=inputs)
