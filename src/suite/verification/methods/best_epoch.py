"""The paper's choice of weights: those of the epoch with the lowest training loss."""

from typing import Any

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback

from suite.core.errors import SuiteError
from suite.verification.methods.base import NetworkMethod

# A hundredth of the margin: below it, the losses no longer tell pairs apart.
COLLAPSED_SPREAD = 0.01


class BestEpoch(Callback):
    def __init__(self, method: NetworkMethod) -> None:
        self.method = method
        self.best: dict[str, Any] | None = None

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        point = self.method.epoch_point()
        # Losses of different phases cannot be compared.
        starts_phase = trainer.current_epoch == self.method.phase().start
        if self.best is None or starts_phase or point["train/loss"] < self.best["loss"]:
            weights = {name: tensor.clone() for name, tensor in self.method.encoder.state_dict().items()}
            self.best = {"loss": point["train/loss"], "spread": point.get("train/spread"), "weights": weights}

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.best is None:
            raise SuiteError("The trainer's settings left no training step.")
        self.method.encoder.load_state_dict(self.best["weights"])
        if (spread := self.best["spread"]) is not None and spread < COLLAPSED_SPREAD:
            raise SuiteError(
                f"The embedding has collapsed to a point (spread {spread:.2g}). Give the labelled pairs' loss "
                "more weight against the other terms and the weight decay."
            )

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint["best_epoch"] = self.best

    def on_load_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        self.best = checkpoint["best_epoch"]
