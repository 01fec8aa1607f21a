"""SEVEN: Noroozi, Zheng, Bahaadini, Xie and Yu, IJCAI 2017. A siamese network that also reconstructs every image."""

from typing import Any

from pydantic import NonNegativeFloat
from torch import Tensor, nn

from suite.verification.data.pairs import Batch
from suite.verification.losses import reconstruction_loss, seven_loss
from suite.verification.methods.base import NetworkMethod


class Seven(NetworkMethod):
    revision = "8c4ac00c9d44"
    reconstructs = True

    def __init__(self, encoder: nn.Module, alpha: NonNegativeFloat = 0.05, **shared: Any) -> None:
        super().__init__(encoder, **shared)
        self.alpha = alpha

    def pair_loss(self, distances: Tensor, same: Tensor) -> Tensor:
        return seven_loss(distances, same)

    def loss(self, batch: Batch) -> Tensor:
        images = batch.all_images()
        embeddings = self.encoder(images)
        discriminative = self.pair_loss(self.labeled_distances(batch, embeddings), batch.same)
        generative = reconstruction_loss(self.decoder(embeddings), images)
        self.record("train/pair_loss", discriminative)
        self.record("train/reconstruction_loss", generative)
        # A pair's reconstruction error is the sum of its two images'.
        return discriminative + self.alpha * 2 * generative
