"""What the methods that train a network share. A method adds its options and its `loss`."""

from typing import Any, ClassVar

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from suite.core.build import OpenShare
from suite.core.errors import SuiteError
from suite.core.method import cosine_decay
from suite.verification.data.pairs import Batch
from suite.verification.encoders import Decoder, DecoderLayout
from suite.verification.losses import pair_distances
from suite.verification.methods.pair_module import PairModule


class NetworkMethod(PairModule):
    """Adam with a cosine decay. A batch is a `Batch`, or `(first, second, same)` with -1 for an unlabelled pair."""

    # Whether the method learns from which unlabelled images were paired, and not only from the images.
    uses_pairing: ClassVar[bool] = False
    # Whether it gets a `decoder` from embeddings back to images.
    reconstructs: ClassVar[bool] = False

    def __init__(
        self, encoder: nn.Module, learning_rate: PositiveFloat = 1e-3, weight_decay: NonNegativeFloat = 1e-4
    ) -> None:
        """`encoder` maps a batch of images to [images, dim]."""
        super().__init__(encoder)
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self._has_labels = False
        self._decoded: DecoderLayout | None = None
        if self.reconstructs and (layout := DecoderLayout.declared_by(encoder)):
            self._add_decoder(layout)

    def loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def labeled_distances(self, batch: Batch, embeddings: Tensor | None = None) -> Tensor:
        """The labelled pairs' distances, from the embeddings of `batch.all_images()` if the method has them."""
        if not len(batch.same):
            return torch.zeros(0, device=batch.same.device)
        if embeddings is None:
            embeddings = self.encoder(batch.labeled_images())
        if embeddings.ndim != 2:
            raise SuiteError(f"The encoder gives {list(embeddings.shape)}, and not [images, dim]: end it with Flatten.")
        self.record("train/spread", embeddings.detach().var(dim=0, correction=0).sum().sqrt())
        distances = pair_distances(embeddings[: 2 * len(batch.same)])
        self.remember("train", distances, batch.same)
        return distances

    def phase(self) -> range:
        """The epochs over which the current decay runs."""
        return range(self.planned_epochs)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam(self.parameters(), lr=self.learning_rate, weight_decay=self.weight_decay)

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        groups, phase = self.trainer.optimizers[0].param_groups, self.phase()
        if self.reconstructs and self._decoded is None:
            # A user's encoder shows its shapes only on the first batch.
            self._add_decoder(DecoderLayout.measured(self.encoder, Batch.of(batch).all_images()))
            groups[0]["params"] += self.decoder.parameters()
        # A scheduler, such as that of Lightning's search for a rate, takes the decay's place.
        if self.trainer.lr_scheduler_configs:
            return
        done = (self.current_epoch - phase.start + batch_idx / self.trainer.num_training_batches) / len(phase)
        for group in groups:
            group["lr"] = self.learning_rate * cosine_decay(done)

    def training_step(self, batch: Any, batch_idx: int) -> Tensor | None:
        pairs = Batch.of(batch)
        self._has_labels |= len(pairs.same) > 0
        # A supervised method has nothing to learn from a batch without a label.
        if not (loss := self.loss(pairs)).requires_grad:
            return None
        self.record("train/loss", loss)
        return loss

    def finish_epoch(self) -> dict[str, float]:
        if not self._has_labels and self.saw_whole_epoch():
            raise SuiteError("No training pair has a label. A batch is (first, second, same), with some `same` 0 or 1.")
        return super().finish_epoch()

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["decoder"] = self._decoded and tuple(self._decoded)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        if self._decoded is None and checkpoint.get("decoder"):
            self._add_decoder(DecoderLayout(*checkpoint["decoder"]))

    def _add_decoder(self, layout: DecoderLayout) -> None:
        self._decoded, self.decoder = layout, Decoder(layout).to(self.device)


class TwoPhaseMethod(NetworkMethod):
    """Pre-training takes a share of the epochs, so that every method gets the same number of steps."""

    def __init__(self, encoder: nn.Module, pretraining_share: OpenShare = 0.6, **shared: Any) -> None:
        super().__init__(encoder, **shared)
        self.pretraining_share = pretraining_share

    def phase(self) -> range:
        epochs = self.planned_epochs
        switch = min(round(self.pretraining_share * epochs), epochs - 1)
        return range(switch) if self.current_epoch < switch else range(switch, epochs)

    @property
    def pretraining(self) -> bool:
        return self.phase().stop != self.planned_epochs

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        super().on_train_batch_start(batch, batch_idx)
        # Early stopping starts to count with the second phase.
        if batch_idx == 0 and (self.pretraining or self.current_epoch == self.phase().start):
            for stopper in self.trainer.early_stopping_callbacks:
                stopper.wait_count = 0
                stopper.best_score = torch.tensor(torch.inf if stopper.mode == "min" else -torch.inf)
