"""pytorch-metric-learning's contrastive loss as a method of the suite, so that it gets the very same splits."""

from typing import Any

import torch
from pytorch_metric_learning.losses import ContrastiveLoss
from torch import Tensor

from suite.verification.data.pairs import Batch, TrainingSplit
from suite.verification.fusion.representations.distortions import distort
from suite.verification.methods.base import NetworkMethod


class MetricLearning(NetworkMethod):
    def __init__(self, training_split: TrainingSplit, distortion: float, **shared: Any) -> None:
        super().__init__(**shared)
        self.contrastive = ContrastiveLoss()
        self.distortion = distortion
        self.mirror = training_split.traits.mirror

    def loss(self, batch: Batch) -> Tensor:
        images = batch.labeled_images()
        with torch.autocast(images.device.type, enabled=False):
            images = distort(images, self.mirror, self.distortion) if self.distortion else images
        rows = torch.arange(len(images), device=images.device).view(-1, 2)
        return self.contrastive(self.encoder(images), indices_tuple=(*rows[batch.same].T, *rows[~batch.same].T))
