"""Learning curves on the held-out events. A callback draws them, so that no method can read those events."""

from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback
from torch import Tensor

from suite.weak.data.events import BinnedEvents, LabeledEvents
from suite.weak.guard.checks import implied_auc
from suite.weak.metrics import accuracy, quartiles
from suite.weak.networks import Classifier

ACCURACY_CURVE, SLOPE_CURVE = "held_out/accuracy", "held_out/rank_slope"


class HeldOutMonitor(Callback):
    def __init__(self, events: BinnedEvents, classifier: Classifier) -> None:
        """`events` are prepared, and lie on the classifier's device."""
        self.events = events
        self.classifier = classifier
        self.untrained = self._figures()
        self.curves: dict[str, list[Tensor]] = {}  # name -> [replicas] for each epoch

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for name, values in self._figures().items():
            self.curves.setdefault(name, []).append(values.cpu())
            low, median, high = quartiles(values).tolist()
            pl_module.log_dict({name: median, f"{name}_q25": low, f"{name}_q75": high})

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint["monitored"] = self.curves

    def on_load_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        self.curves = checkpoint["monitored"]

    @torch.no_grad()
    def _figures(self) -> dict[str, Tensor]:
        events, logits = self.events, self.classifier.logits(self.events.features)
        if isinstance(events, LabeledEvents):
            return {ACCURACY_CURVE: accuracy(logits, events.labels, events.weights)}
        # Held-out events that all share a fraction imply nothing, which is no reason to stop training.
        return {SLOPE_CURVE: (implied_auc(logits, events)[0] - 0.5).nan_to_num(0, 0, 0)}
