"""VerVAT: Noroozi et al., "Virtual Adversarial Training for Semi-supervised Verification Tasks"."""

from typing import Any, Literal

from pydantic import PositiveFloat
from torch import Tensor, nn

from suite.core.build import Share
from suite.verification.data.pairs import Batch
from suite.verification.losses import contrastive_loss
from suite.verification.methods.base import NetworkMethod
from suite.verification.vat import clean_pass, vat_loss


class VerVat(NetworkMethod):
    revision = "5b3d486e7e35"

    def __init__(
        self,
        encoder: nn.Module,
        alpha: Share = 0.1,
        epsilon: PositiveFloat = 1.0,
        margin: PositiveFloat = 1.0,
        direction: Literal["adversarial", "random"] = "adversarial",
        **shared: Any,
    ) -> None:
        super().__init__(encoder, **shared)
        self.alpha = alpha
        self.epsilon = epsilon
        self.margin = margin
        self.adversarial = direction == "adversarial"

    def loss(self, batch: Batch) -> Tensor:
        images = batch.all_images()
        clean, embed_again = clean_pass(self.encoder, images)
        # Eq. 3-4, on the labelled pairs.
        discriminative = contrastive_loss(self.labeled_distances(batch, clean), batch.same, self.margin)
        # Eq. 5-8, on both images of every pair.
        smoothness = vat_loss(embed_again, images, clean, self.epsilon, self.adversarial)
        self.record("train/pair_loss", discriminative)
        self.record("train/vat_loss", smoothness)
        # Eq. 2, whose beta is the optimiser's weight decay.
        return (1 - self.alpha) * discriminative + self.alpha * smoothness
