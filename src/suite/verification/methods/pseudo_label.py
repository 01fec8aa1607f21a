"""Pseudo-label (Lee 2013) for pairs: after supervised pre-training, confident unlabelled pairs join the labelled."""

from typing import Any

import torch
from pydantic import PositiveFloat
from torch import Tensor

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
        training_split: TrainingSplit,
        confident_share: Share,
        margin: PositiveFloat = 1.0,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.split = training_split
        self.confident_share = confident_share
        self.margin = margin

    @property
    def guessing(self) -> bool:
        return not self.pretraining and len(self.split.unlabeled) > 0

    def on_train_epoch_start(self) -> None:
        if self.guessing:
            distances = score_pairs(self.encoder, self.split.images, self.split.unlabeled)
            share = self.split.positive_share
            boundary = self.margin / 2 if share is None else distances.quantile(share)
            self.guesses, self.confident = guess_labels(distances, boundary, self.confident_share)

    def loss(self, batch: Batch) -> Tensor:
        if not self.guessing:
            return contrastive_loss(self.labeled_distances(batch), batch.same, self.margin)
        embeddings = self.encoder(batch.all_images())
        unlabeled_distances = pair_distances(embeddings[2 * len(batch.same) :])
        distances = torch.cat([self.labeled_distances(batch, embeddings), unlabeled_distances])
        same = torch.cat([batch.same, self.guesses[batch.unlabeled_rows]])
        counted = torch.cat([torch.ones_like(batch.same), self.confident[batch.unlabeled_rows]])
        return contrastive_loss(distances, same, self.margin, weights=counted)


def guess_labels(distances: Tensor, boundary: Tensor | float, confident_share: float) -> tuple[Tensor, Tensor]:
    """Each pair's guess, and whether it is in the `confident_share` of its side farthest from the boundary."""
    same = distances <= boundary
    rank = distances.argsort().argsort()
    from_its_end = torch.where(same, rank, len(distances) - 1 - rank)
    return same, from_its_end < confident_share * torch.where(same, same.sum(), (~same).sum())
