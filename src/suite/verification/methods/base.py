"""What the methods that train a network share. A method adds its options and its `loss`."""

from typing import Any, ClassVar

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from suite.core.build import OpenShare
from suite.core.errors import SuiteError
from suite.core.method import Method, cosine_decay
from suite.verification.data.pairs import Batch
from suite.verification.encoders import ConvEncoder
from suite.verification.losses import pair_distances
from suite.verification.pretrained import PretrainedEncoder

# A hundredth of the margin: below it, the losses no longer tell pairs apart.
COLLAPSED_SPREAD = 0.01


class NetworkMethod(Method):
    """Adam with a cosine decay. The weights of the epoch with the lowest loss are the ones that are kept."""

    # Whether the method learns from which unlabelled images were paired, and not only from the images.
    uses_pairing: ClassVar[bool] = False

    def __init__(
        self,
        encoder: ConvEncoder | PretrainedEncoder,
        learning_rate: PositiveFloat = 1e-3,
        weight_decay: NonNegativeFloat = 1e-4,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self._best: dict[str, Any] | None = None

    def loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def labeled_distances(self, batch: Batch, embeddings: Tensor | None = None) -> Tensor:
        """The labelled pairs' distances, from the embeddings of `batch.all_images()` if the method has them."""
        if embeddings is None:
            embeddings = self.encoder(batch.labeled_images())
        self.record("train/spread", embeddings.detach().var(dim=0, correction=0).sum().sqrt())
        return pair_distances(embeddings[: 2 * len(batch.same)])

    def phase(self) -> range:
        """The epochs over which the current decay runs."""
        assert self.trainer.max_epochs is not None
        return range(self.trainer.max_epochs)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam(self.parameters(), lr=self.learning_rate, weight_decay=self.weight_decay)

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        phase = self.phase()
        done = (self.current_epoch - phase.start + batch_idx / self.trainer.num_training_batches) / len(phase)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.learning_rate * cosine_decay(done)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self.loss(batch)
        self.record("train/loss", loss)
        return loss

    def finish_epoch(self) -> dict[str, float]:
        point = super().finish_epoch()
        # Losses of different phases cannot be compared.
        if self._best is None or self.current_epoch == self.phase().start or point["train/loss"] < self._best["loss"]:
            weights = {name: tensor.clone() for name, tensor in self.encoder.state_dict().items()}
            self._best = {
                "loss": point["train/loss"],
                "spread": point.get("train/spread"),
                "weights": weights,
            }
        return point

    def on_fit_end(self) -> None:
        if self._best is None:
            raise SuiteError("The trainer's settings left no training step.")
        self.encoder.load_state_dict(self._best["weights"])
        if (spread := self._best["spread"]) is not None and spread < COLLAPSED_SPREAD:
            raise SuiteError(
                f"The embedding has collapsed to a point (spread {spread:.2g}). Give the labelled pairs' loss "
                "more weight against the other terms and the weight decay."
            )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["best_epoch"] = self._best

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._best = checkpoint["best_epoch"]


class TwoPhaseMethod(NetworkMethod):
    """Pre-training takes a share of the epochs, so that every method gets the same number of steps."""

    def __init__(self, pretraining_share: OpenShare = 0.6, **shared: Any) -> None:
        super().__init__(**shared)
        self.pretraining_share = pretraining_share

    def phase(self) -> range:
        epochs = super().phase().stop
        switch = min(round(self.pretraining_share * epochs), epochs - 1)
        return range(switch) if self.current_epoch < switch else range(switch, epochs)

    @property
    def pretraining(self) -> bool:
        return self.phase().stop != self.trainer.max_epochs
