"""Training the small network to match two distorted copies of an image (SimCLR: Chen et al., ICML 2020)."""

import math
from collections.abc import Iterator

import torch
from lightning import LightningDataModule
from torch import Tensor, nn
from torch.nn import functional

from suite.core.data import Epochs
from suite.core.method import Method, cosine_decay
from suite.verification.fusion.representations.distortions import distort
from suite.verification.fusion.representations.network import DIM, SmallNetwork

# An epoch is a number of steps and no pass over the images, so its time is the same for any number of them.
STEPS_AN_EPOCH = 50
BATCH_PIXELS, SMALLEST_BATCH, LARGEST_BATCH = 1 << 17, 64, 256
LEARNING_RATE, WARM_UP_STEPS, TEMPERATURE = 3e-3, 30, 0.5


def matching_loss(projections: Tensor) -> Tensor:
    """Cross-entropy of finding each copy's twin among all the others. The twin of row i is half the rows on."""
    unit = functional.normalize(projections.float())
    similarities = (unit @ unit.T / TEMPERATURE).fill_diagonal_(-math.inf)
    return functional.cross_entropy(similarities, torch.arange(len(unit), device=unit.device).roll(len(unit) // 2))


class DistortedTwins(LightningDataModule):
    def __init__(self, thumbnails: Tensor, mirror: bool) -> None:
        super().__init__()
        self.thumbnails = thumbnails
        self.mirror = mirror

    def train_dataloader(self) -> Epochs:
        return Epochs(self._batches, STEPS_AN_EPOCH)

    def _batches(self) -> Iterator[Tensor]:
        count, _, height, width = self.thumbnails.shape
        size = min(max(count // 12, SMALLEST_BATCH), BATCH_PIXELS // (height * width), LARGEST_BATCH)
        for _ in range(STEPS_AN_EPOCH):
            rows = torch.randperm(count)[:size].to(self.thumbnails.device, non_blocking=True)
            yield distort(self.thumbnails[rows.repeat(2)], self.mirror)


class ContrastiveTraining(Method):
    def __init__(self, network: SmallNetwork) -> None:
        super().__init__()
        self.network = network
        self.head = nn.Sequential(nn.Linear(DIM, DIM), nn.BatchNorm1d(DIM), nn.ReLU(), nn.Linear(DIM, 64))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam(self.parameters(), lr=LEARNING_RATE, weight_decay=0.05, decoupled_weight_decay=True)

    def training_step(self, batch: Tensor, batch_idx: int) -> Tensor:
        done = (self.current_epoch + batch_idx / self.trainer.num_training_batches) / self.planned_epochs
        warmth = min((self.global_step + 1) / WARM_UP_STEPS, 1)
        self.trainer.optimizers[0].param_groups[0]["lr"] = LEARNING_RATE * warmth * cosine_decay(done)
        projections = self.head(self.network.layers(batch))
        with torch.autocast(batch.device.type, enabled=False):
            loss = matching_loss(projections)
        self.record("train/loss", loss)
        return loss
