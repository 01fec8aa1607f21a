"""Pseudo-label (Lee 2013) for pairs: after supervised pre-training, confident unlabelled pairs join the labelled."""

from typing import Any

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn

from suite.core.build import Share
from suite.verification.data.pairs import Batch, TrainingSplit
from suite.verification.losses import contrastive_loss, pair_distances
from suite.verification.methods.base import TwoPhaseMethod
from suite.verification.verifier import score_pairs


class PseudoLabel(TwoPhaseMethod):
    revision = "82fd08a91bb4"
    uses_pairing = True

    def __init__(
        self,
        encoder: nn.Module,
        training_split: TrainingSplit | None = None,
        confident_share: Share = 0.5,
        margin: PositiveFloat = 1.0,
        **shared: Any,
    ) -> None:
        super().__init__(encoder, **shared)
        self.split = training_split
        self.confident_share = confident_share
        self.margin = margin

    def on_train_epoch_start(self) -> None:
        if not self.pretraining and self.split is not None and len(self.split.unlabeled):
            split = self.split.to(self.device)
            self.guesses, self.confident = self._guessed(score_pairs(self.encoder, split.images, split.unlabeled))

    def loss(self, batch: Batch) -> Tensor:
        if self.pretraining or not len(batch.unlabeled):
            return contrastive_loss(self.labeled_distances(batch), batch.same, self.margin)
        embeddings = self.encoder(batch.all_images())
        unlabeled_distances = pair_distances(embeddings[2 * len(batch.same) :])
        if self.split is None or batch.unlabeled_rows is None:
            # A user's loader shows the unlabelled pairs only batch by batch.
            guesses, confident = self._guessed(unlabeled_distances.detach().float())
        else:
            guesses, confident = self.guesses[batch.unlabeled_rows], self.confident[batch.unlabeled_rows]
        distances = torch.cat([self.labeled_distances(batch, embeddings), unlabeled_distances])
        counted = torch.cat([torch.ones_like(batch.same), confident])
        return contrastive_loss(distances, torch.cat([batch.same, guesses]), self.margin, weights=counted)

    def _guessed(self, distances: Tensor) -> tuple[Tensor, Tensor]:
        share = self.split.positive_share if self.split else None
        boundary = self.margin / 2 if share is None else distances.quantile(share)
        return guess_labels(distances, boundary, self.confident_share)


def guess_labels(distances: Tensor, boundary: Tensor | float, confident_share: float) -> tuple[Tensor, Tensor]:
    """Each pair's guess, and whether it is in the `confident_share` of its side farthest from the boundary."""
    same = distances <= boundary
    rank = distances.argsort().argsort()
    from_its_end = torch.where(same, rank, len(distances) - 1 - rank)
    return same, from_its_end < confident_share * torch.where(same, same.sum(), (~same).sum())
