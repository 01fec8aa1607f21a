"""The weak methods as plain Lightning modules of one network each.

They share no training code with the suite, but have the same networks, batches, schedules and losses. They take the
easy savings too: batches are cut on the device, Adam is fused, and nothing is logged.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional

from suite.core.data import Epochs
from suite.weak.data.events import LabeledEvents


@dataclass(frozen=True)
class Task:
    """What both sides start from."""

    config: dict
    training: LabeledEvents
    held_out: LabeledEvents
    bin_centres: Tensor
    batch_events: int | str
    fewest_steps: int


def perceptron(*widths: int) -> nn.Sequential:
    layers = [layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.ReLU(inplace=True))]
    return nn.Sequential(*layers[:-1])


def cross_entropy(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, weights / weights.sum(), reduction="sum")


class Fsc(LightningModule):
    def __init__(self, task: Task, after_epoch: Callable) -> None:
        super().__init__()
        self.task, self.options, self.after_epoch = task, task.config["method"], after_epoch
        self.spread, self.centre = torch.std_mean(task.training.features, dim=0)
        self.events = replace(task.training, features=(task.training.features - self.centre) / self.spread)
        self.network = perceptron(len(self.centre), *task.config["encoder"]["hidden"], 1)
        self.shares = self.events.bins.bincount(self.events.weights) / self.events.weights.sum()
        self.steps = len(self.shares)
        self.targets, self.weights = self.events.labels.float(), self.events.weights

    def forward(self, features: Tensor) -> Tensor:
        """[1, events], as one replica's logits would be."""
        return self.network((features - self.centre) / self.spread).T

    def batches(self) -> Iterator:
        for rows in torch.randint(len(self.targets), (len(self.shares), self.task.batch_events), device=self.device):
            yield self.events.features[rows], self.targets[rows], self.weights[rows]

    def train_dataloader(self) -> Epochs:
        rounds = math.ceil(self.task.fewest_steps / self.steps)
        return Epochs(lambda: (batch for _ in range(rounds) for batch in self.batches()), rounds * self.steps)

    def training_step(self, batch: tuple, batch_idx: int) -> Tensor:
        features, targets, weights = batch
        return cross_entropy(self.network(features)[:, 0], targets, weights)

    def parameter_groups(self) -> list[dict]:
        return [{"params": self.parameters()}]

    def configure_optimizers(self) -> tuple[list, list]:
        optimizer = torch.optim.AdamW(
            self.parameter_groups(), self.options["learning_rate"], weight_decay=0, fused=True
        )
        return [optimizer], [torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.trainer.max_epochs)]

    def on_train_epoch_end(self) -> None:
        self.after_epoch(self)

    def transfer_batch_to_device(self, batch: tuple, device: torch.device, dataloader_idx: int) -> tuple:
        return batch


class Cwola(Fsc):
    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        order = self.events.fractions.argsort(descending=True)
        last = (self.shares[order].cumsum(0) - self.options["rich_share"]).abs().argmin()
        rich = (self.events.fractions >= self.events.fractions[order[last]]).float()
        self.targets, share = rich[self.events.bins], self.shares @ rich
        self.weights = self.weights / torch.where(self.targets > 0, share, 1 - share)


class Wsc(Fsc):
    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.bins = [self.events.features[self.events.bins == k] for k in range(len(self.shares))]

    def batches(self) -> Iterator:
        for k in torch.randperm(len(self.bins)).tolist():
            features = self.bins[k]
            if self.task.batch_events != "all":
                features = features[torch.randint(len(features), (self.task.batch_events,), device=self.device)]
            yield features, k

    def training_step(self, batch: tuple, batch_idx: int) -> Tensor:
        features, k = batch
        return functional.binary_cross_entropy(self.network(features).sigmoid().mean(), self.events.fractions[k])


class AdversarialWsc(Wsc):
    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)
        self.steps *= 2
        self.adversary = perceptron(1, *self.options["adversary_hidden"], len(self.shares))
        for parameter in self.adversary[-1].parameters():
            nn.init.zeros_(parameter)
        self.line = nn.Parameter(torch.zeros(2))
        spectra = self.shares * torch.stack([self.events.fractions, 1 - self.events.fractions])
        self.spectra = functional.normalize(spectra.clamp(min=1e-12), p=1)

    def parameter_groups(self) -> list[dict]:
        guessers = {"params": [*self.adversary.parameters(), self.line], "lr": self.options["adversary_learning_rate"]}
        return [{"params": self.network.parameters()}, guessers]

    def batches(self) -> Iterator:
        for rows in torch.randint(len(self.targets), (len(self.shares), self.task.batch_events), device=self.device):
            yield self.events.features[rows], self.events.bins[rows]
        yield from super().batches()

    def null_guess(self, scores: Tensor) -> Tensor:
        if self.options["adversary"] == "plain":
            return self.shares.log().expand(len(scores), -1)
        logits = self.line[0] + self.line[1].exp() * scores.logit(1e-4)
        return (torch.cat([logits, -logits], dim=1).sigmoid() @ self.spectra).log()

    def training_step(self, batch: tuple, batch_idx: int) -> Tensor:
        features, bins = batch
        guessing = isinstance(bins, Tensor)
        self.adversary.requires_grad_(guessing), self.line.requires_grad_(guessing)
        with torch.set_grad_enabled(not guessing):
            scores = self.network(features).sigmoid()
        null, correction = self.null_guess(scores), self.adversary(2 * scores - 1)
        if guessing:
            return functional.nll_loss(null, bins) + functional.cross_entropy(null.detach() + correction, bins)
        loss = functional.binary_cross_entropy(scores.mean(), self.events.fractions[bins])
        if self.current_epoch < self.options["warmup_epochs"]:
            return loss
        gain = ((null + correction).log_softmax(dim=1) - null)[:, bins].mean()
        return loss + self.options["beta"] * self.shares[bins] * len(self.shares) * gain


METHODS = {
    "fsc": Fsc,
    "wsc": Wsc,
    "cwola": Cwola,
    "adversarial_wsc": AdversarialWsc,
    "conditional_wsc": AdversarialWsc,
}
