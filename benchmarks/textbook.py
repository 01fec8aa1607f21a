"""VerVAT as a Lightning tutorial would write it: DataLoaders, float32, default layers.

It shares no training code with the suite, but has the same network, batches, schedule and loss. It takes the easy
savings too: both sides of a pair go through one pass, and the clean pass serves both terms.
"""

import math
from itertools import pairwise

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset, RandomSampler

from suite.verification.data.pairs import TrainingSplit


class Pairs(Dataset):
    def __init__(self, images: Tensor, pairs: Tensor, same: Tensor) -> None:
        self.images, self.pairs, self.same = images.float() / 255, pairs, same

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        return self.images[self.pairs[index]], self.same[index]


def loaders(split: TrainingSplit, batch_pairs: int) -> list[DataLoader]:
    count = len(split.labeled)
    steps = math.ceil((count + len(split.unlabeled)) / batch_pairs)
    draws = max(count, steps * min(count, batch_pairs // 2))
    labeled = Pairs(split.images, split.labeled, split.same)
    result = [DataLoader(labeled, math.ceil(draws / steps), sampler=RandomSampler(labeled, num_samples=draws))]
    if len(split.unlabeled):
        unlabeled = Pairs(split.images, split.unlabeled, torch.zeros(len(split.unlabeled)))
        result.append(DataLoader(unlabeled, math.ceil(len(unlabeled) / steps), shuffle=True))
    return result


class TextbookVerVat(LightningModule):
    def __init__(self, image_shape: tuple[int, ...], encoder: dict, method: dict) -> None:
        super().__init__()
        self.options = method
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise([image_shape[0], *encoder["channels"]]):
            norm = nn.BatchNorm2d(outputs)
            nn.init.constant_(norm.bias, 0.5)
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.MaxPool2d(2), norm, nn.ReLU()]
        features = outputs * math.prod(side >> len(encoder["channels"]) for side in image_shape[1:])
        self.network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(features, encoder["dim"]))

    def forward(self, images: Tensor) -> Tensor:
        return functional.normalize(self.network(images))

    def track_statistics(self, enabled: bool) -> None:
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.track_running_stats = enabled

    def training_step(self, batch: list, batch_idx: int) -> Tensor:
        alpha, epsilon, margin = (self.options[name] for name in ("alpha", "epsilon", "margin"))
        images, same = torch.cat([pairs for pairs, _ in batch]).flatten(0, 1), batch[0][1]
        clean = self(images)
        first, second = clean[: 2 * len(same)].unflatten(0, (-1, 2)).unbind(1)
        distances = (first - second).norm(dim=1)
        discriminative = torch.where(same, distances, (margin - distances).clamp(min=0)).square().mean()

        self.track_statistics(False)
        target = clean.detach()
        noise = (torch.randn_like(images) * epsilon / math.sqrt(images[0].numel())).requires_grad_()
        (gradient,) = torch.autograd.grad((self(images + noise) - target).norm(dim=1).sum(), noise)
        perturbation = epsilon * functional.normalize(gradient.flatten(1)).view_as(images)
        smoothness = (self(images + perturbation) - target).norm(dim=1).mean()
        self.track_statistics(True)

        loss = (1 - alpha) * discriminative + alpha * smoothness
        self.log("train/loss", loss)
        return loss

    def configure_optimizers(self) -> dict:
        rate, decay = self.options["learning_rate"], self.options["weight_decay"]
        optimizer = torch.optim.Adam(self.parameters(), rate, weight_decay=decay)
        cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.trainer.estimated_stepping_batches)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cosine, "interval": "step"}}
