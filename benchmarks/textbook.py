"""The verification methods as a Lightning tutorial would write them: DataLoaders, float32, default layers.

They share no training code with the suite, but have the same networks, batches, schedules and losses. They take the
easy savings too: both sides of a pair go through one pass, and no image is embedded that the loss does not need.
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
    def __init__(self, images: Tensor, pairs: Tensor, targets: Tensor) -> None:
        self.images, self.pairs, self.targets = images, pairs, targets

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        return self.images[self.pairs[index]], self.targets[index]


def distances_within(embeddings: Tensor) -> Tensor:
    return (embeddings[0::2] - embeddings[1::2]).norm(dim=1)


def contrastive(distances: Tensor, same: Tensor, margin: float) -> Tensor:
    return torch.where(same, distances, (margin - distances).clamp(min=0)).square()


class Siamese(LightningModule):
    """`loss` gets the labelled pairs' images, their labels, and the whole batch."""

    uses_unlabeled = False

    def __init__(self, split: TrainingSplit, batch_pairs: int, encoder: dict, method: dict) -> None:
        super().__init__()
        self.split, self.batch_pairs, self.options = split, batch_pairs, method
        self.pixels = split.images.float() / 255
        self.widths = [self.pixels.shape[1], *encoder["channels"]]
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(self.widths):
            norm = nn.BatchNorm2d(outputs)
            nn.init.constant_(norm.bias, 0.5)
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.MaxPool2d(2), norm, nn.ReLU()]
        self.maps = (outputs, *(side >> len(encoder["channels"]) for side in self.pixels.shape[2:]))
        self.network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(math.prod(self.maps), encoder["dim"]))

    def forward(self, images: Tensor) -> Tensor:
        return functional.normalize(self.network(images))

    def train_dataloader(self) -> list[DataLoader]:
        count, others = len(self.split.labeled), len(self.split.unlabeled)
        steps = math.ceil((count + others) / self.batch_pairs)
        draws = max(count, steps * min(count, self.batch_pairs // 2))
        labeled = Pairs(self.pixels, self.split.labeled, self.split.same)
        loaders = [DataLoader(labeled, math.ceil(draws / steps), sampler=RandomSampler(labeled, num_samples=draws))]
        if self.uses_unlabeled and others:
            unlabeled = Pairs(self.pixels, self.split.unlabeled, torch.arange(others))
            loaders.append(DataLoader(unlabeled, math.ceil(others / steps), shuffle=True))
        return loaders

    def loss(self, images: Tensor, same: Tensor, batch: list) -> Tensor:
        return contrastive(distances_within(self(images)), same, self.options["margin"]).mean()

    def training_step(self, batch: list, batch_idx: int) -> Tensor:
        loss = self.loss(batch[0][0].flatten(0, 1), batch[0][1], batch)
        self.log("train/loss", loss)
        return loss

    @property
    def switch(self) -> int:
        """The first epoch after pre-training."""
        return min(
            round(self.options.get("pretraining_share", 0) * self.trainer.max_epochs), self.trainer.max_epochs - 1
        )

    def configure_optimizers(self) -> dict:
        rate, decay = self.options["learning_rate"], self.options["weight_decay"]
        optimizer = torch.optim.Adam(self.parameters(), rate, weight_decay=decay)
        steps = self.trainer.estimated_stepping_batches
        restart = steps * self.switch // self.trainer.max_epochs

        def cosine(step: int) -> float:
            done = step / restart if step < restart else (step - restart) / (steps - restart)
            return (1 + math.cos(math.pi * done)) / 2

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, cosine)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def all_images(batch: list) -> Tensor:
    return torch.cat([pairs for pairs, _ in batch]).flatten(0, 1)


class Ddml(Siamese):
    def loss(self, images: Tensor, same: Tensor, batch: list) -> Tensor:
        slack = (2 * same - 1) * (self.options["tau"] - distances_within(self(images)).square())
        return functional.softplus(1 - slack, beta=self.options["sharpness"]).mean() / 2


class VerVat(Siamese):
    uses_unlabeled = True

    def track_statistics(self, enabled: bool) -> None:
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.track_running_stats = enabled

    def loss(self, images: Tensor, same: Tensor, batch: list) -> Tensor:
        alpha, epsilon, margin = (self.options[name] for name in ("alpha", "epsilon", "margin"))
        images = all_images(batch)
        clean = self(images)
        discriminative = contrastive(distances_within(clean[: 2 * len(same)]), same, margin).mean()

        self.track_statistics(False)
        target = clean.detach()
        noise = (torch.randn_like(images) * epsilon / math.sqrt(images[0].numel())).requires_grad_()
        (gradient,) = torch.autograd.grad((self(images + noise) - target).norm(dim=1).sum(), noise)
        perturbation = epsilon * functional.normalize(gradient.flatten(1)).view_as(images)
        smoothness = (self(images + perturbation) - target).norm(dim=1).mean()
        self.track_statistics(True)
        return (1 - alpha) * discriminative + alpha * smoothness


class PseudoLabel(Siamese):
    uses_unlabeled = True

    def on_train_epoch_start(self) -> None:
        if self.current_epoch < self.switch:
            return
        used, rows = self.split.unlabeled.unique(return_inverse=True)
        with torch.no_grad():
            embeddings = torch.cat([self.eval()(self.pixels[piece].to(self.device)) for piece in used.split(512)])
        self.train()
        distances = distances_within(embeddings[rows.flatten()])
        share, confident = self.split.positive_share, self.options["confident_share"]
        self.guesses = distances <= distances.quantile(share)
        nearest, farthest = distances.quantile(share * confident), distances.quantile(1 - (1 - share) * confident)
        self.confident = (distances <= nearest) | (distances >= farthest)

    def loss(self, images: Tensor, same: Tensor, batch: list) -> Tensor:
        if self.current_epoch < self.switch:
            return super().loss(images, same, batch)
        rows = batch[1][1]
        labels, counted = (
            torch.cat([same, self.guesses[rows]]),
            torch.cat([torch.ones_like(same), self.confident[rows]]),
        )
        return contrastive(distances_within(self(all_images(batch))), labels, self.options["margin"])[counted].mean()


class WithDecoder(Siamese):
    uses_unlabeled = True

    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        layers = [nn.Linear(self.network[-1].out_features, math.prod(self.maps)), nn.Unflatten(1, self.maps)]
        for inputs, outputs in pairwise(reversed(self.widths)):
            layers += [nn.BatchNorm2d(inputs), nn.ReLU(), nn.ConvTranspose2d(inputs, outputs, 4, 2, 1)]
        self.decoder = nn.Sequential(*layers, nn.Sigmoid())

    def reconstruction_error(self, embeddings: Tensor, images: Tensor) -> Tensor:
        return (self.decoder(embeddings) - images).flatten(1).norm(dim=1).mean()


class Seven(WithDecoder):
    def loss(self, images: Tensor, same: Tensor, batch: list) -> Tensor:
        images = all_images(batch)
        embeddings = self(images)
        probabilities = 1 - distances_within(embeddings[: 2 * len(same)]).tanh()
        generative = 2 * self.reconstruction_error(embeddings, images)
        return functional.binary_cross_entropy(probabilities, same.float()) + self.options["alpha"] * generative


class AutoencoderSiamese(WithDecoder):
    def on_train_epoch_start(self) -> None:
        if self.current_epoch == self.switch:
            self.trainer.optimizers[0].state.clear()

    def loss(self, images: Tensor, same: Tensor, batch: list) -> Tensor:
        if self.current_epoch >= self.switch:
            return super().loss(images, same, batch)
        images = all_images(batch)
        return self.reconstruction_error(self(images), images)


METHODS = {
    "vervat": VerVat,
    "siamese": Siamese,
    "ddml": Ddml,
    "pseudo_label": PseudoLabel,
    "ae_siamese": AutoencoderSiamese,
    "seven": Seven,
}
