"""Autoencoder-Siamese: an autoencoder on all images, then its encoder fine-tuned on the labelled pairs."""

from typing import Any

from pydantic import PositiveFloat
from torch import Tensor, nn

from suite.core.errors import SuiteError
from suite.verification.data.pairs import Batch
from suite.verification.losses import contrastive_loss, reconstruction_loss
from suite.verification.methods.base import TwoPhaseMethod


class AutoencoderSiamese(TwoPhaseMethod):
    revision = "417e7c6d138c"
    reconstructs = True

    def __init__(self, encoder: nn.Module, margin: PositiveFloat = 1.0, **shared: Any) -> None:
        super().__init__(encoder, **shared)
        self.margin = margin

    def on_train_epoch_start(self) -> None:
        # The reconstruction's gradients are far larger, and Adam's memory of them would stall the fine-tuning.
        if self.current_epoch == self.phase().start:
            self.trainer.optimizers[0].state.clear()

    def on_train_end(self) -> None:
        if self.pretraining and not self.trainer.lr_scheduler_configs:
            raise SuiteError(
                f"Training ended within the {len(self.phase())} epochs of the autoencoder, before any label was used. "
                "Lower max_epochs, of which it takes a share."
            )

    def loss(self, batch: Batch) -> Tensor:
        if self.pretraining:
            images = batch.all_images()
            return reconstruction_loss(self.decoder(self.encoder(images)), images)
        return contrastive_loss(self.labeled_distances(batch), batch.same, self.margin)
