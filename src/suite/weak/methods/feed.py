"""Feed."""

import math
from typing import cast

from lightning import LightningDataModule

from suite.core.data import Epochs
from suite.core.errors import SuiteError
from suite.weak.data.batches import BatchEvents
from suite.weak.data.events import BinnedEvents, LabeledEvents, require_distinct_fractions
from suite.weak.methods.base import ReplicaMethod


class Feed(LightningDataModule):
    """Hands a method the training events, once they are prepared. Only one that declares so gets their labels."""

    def __init__(self, events: BinnedEvents, batch_events: BatchEvents, fewest_steps: int = 1) -> None:
        super().__init__()
        self.events = events
        self.batch_events = batch_events
        self.fewest_steps = fewest_steps

    def require_fit_for(self, method: ReplicaMethod) -> None:
        if not method.uses_labels:
            require_distinct_fractions(self.events)
        elif not isinstance(self.events, LabeledEvents):
            raise SuiteError("This method trains on truth labels. Give data.label, or choose a weak method.")

    def train_dataloader(self) -> Epochs:
        assert self.trainer is not None
        method = cast(ReplicaMethod, self.trainer.lightning_module)
        self.require_fit_for(method)
        events = self.events if method.uses_labels else self.events.without_labels()
        once = method.epochs(events.to(self.trainer.strategy.root_device), self.batch_events)
        rounds = math.ceil(self.fewest_steps / len(once))
        return Epochs(lambda: (batch for _ in range(rounds) for batch in once), rounds * len(once))
