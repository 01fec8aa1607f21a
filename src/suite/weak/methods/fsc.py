"""The fully supervised classifier of Cheong's report: the best case, against which the weak methods are measured."""

from collections.abc import Iterator

from torch import Tensor

from suite.core.data import Epochs
from suite.weak.data.batches import BatchEvents, LabeledBatch, mixed_rows, take
from suite.weak.data.events import LabeledEvents
from suite.weak.losses import event_loss
from suite.weak.methods.base import ReplicaMethod


class Fsc(ReplicaMethod):
    revision = "e0cd9085e51c"
    uses_labels = True

    def epochs(self, events: LabeledEvents, batch_events: BatchEvents) -> Epochs:
        # The report's batch gradient method, or else as many sampled steps as a weak method takes.
        steps = 1 if batch_events == "all" else len(events.fractions)

        def batches() -> Iterator[LabeledBatch]:
            for rows in mixed_rows(events, batch_events, steps):
                yield LabeledBatch(*take(events, rows), events.labels[rows])

        return Epochs(batches, steps)

    def loss(self, batch: LabeledBatch) -> Tensor:
        # Eq. 1.
        loss = event_loss(self.classifier.logits(batch.features), batch.labels, batch.weights)
        self.record("train/loss", loss.detach().mean())
        return loss
