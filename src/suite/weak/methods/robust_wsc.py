"""A weak classifier for real data: each event's likelihood for its bin, and then self-training. No paper has it.

With s the score and k the event's bin, the likelihood is s p(k|signal) + (1 - s) p(k|background, x). The last factor
may tilt along z by an amount that a second output learns, so a drift of the background is not mistaken for signal.
"""

from collections.abc import Iterator
from typing import Any, cast

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.special import entr

from suite.core.data import Epochs
from suite.weak.data.batches import Batch, BatchEvents, importance_sampler
from suite.weak.data.events import BinnedEvents
from suite.weak.losses import event_loss, weighted_mean
from suite.weak.methods.base import ReplicaMethod
from suite.weak.methods.mixture import BinMixture
from suite.weak.networks import ReplicaLinear

# A batch grows with the data up to this size, so that a large table's events are all likely to be seen.
LARGEST_BATCH = 8192
# The share of the schedule after which the tilt and the self-training begin. The score gets the first claim.
TILT_START, SELF_TRAINING_START = 0.1, 0.5


class RobustWsc(ReplicaMethod):
    revision = "7f7ca8dcf591"
    shifts: Tensor  # [replicas, bins]
    noise: Tensor  # [inputs]

    def __init__(
        self,
        events: BinnedEvents,
        bin_centres: Tensor,
        z_dependence: Tensor,
        guard: bool = True,
        steps: PositiveInt = 40,
        batch_size: PositiveInt = 1024,
        weight_decay: NonNegativeFloat = 0.3,
        sparsity: NonNegativeFloat = 0.004,
        input_noise: NonNegativeFloat = 0.05,
        z_noise: NonNegativeFloat = 0.75,
        tilt: bool = True,
        tilt_penalty: NonNegativeFloat = 0.002,
        self_training: NonNegativeFloat = 2.0,
        temperature: PositiveFloat = 0.3,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.guard = guard
        self.steps = steps
        self.batch_size = batch_size
        self.weight_decay = weight_decay
        self.sparsity = sparsity
        self.tilt = tilt
        self.tilt_penalty = tilt_penalty
        self.self_training = self_training
        self.temperature = temperature
        self.mixture = BinMixture(events, bin_centres)
        self.first_layer, self.score_layer = (cast(ReplicaLinear, self.classifier.network.layers[n]) for n in (0, -1))
        self.tilt_layer = ReplicaLinear(self.classifier.replicas, self.score_layer.weight.shape[2], 1)
        with torch.no_grad():
            self.score_layer.bias.add_(self.mixture.signal_share.logit())
        self.register_buffer("shifts", self.mixture.log_ratios().repeat(self.classifier.replicas, 1))
        # What decorrelation leaves of z lies in fine detail, and the more so the more z it had to remove.
        self.register_buffer("noise", (z_noise * z_dependence.sqrt()).clamp(min=input_noise) * self.classifier.scale)

    def parameter_groups(self) -> list[dict[str, Any]]:
        # The score's bias holds the overall share of signal, which must not decay towards one half.
        decaying = [parameter for parameter in self.parameters() if parameter is not self.score_layer.bias]
        shared = {"initial_lr": self.learning_rate, "decoupled_weight_decay": True}
        return [
            {"params": decaying, "weight_decay": self.weight_decay, **shared},
            {"params": self.score_layer.bias, **shared},
        ]

    def epochs(self, events: BinnedEvents, batch_events: BatchEvents) -> Epochs:
        size = max(self.batch_size, min(len(events.bins) // (self.steps * self.planned_epochs), LARGEST_BATCH))
        draw = importance_sampler(events, self.mixture.importance())

        def batches() -> Iterator[Batch]:
            jitter = torch.randn(self.steps, size, len(self.noise)).to(self.device) * self.noise
            for rows, weights, shaken in zip(*draw(self.steps, size), jitter, strict=True):
                yield Batch(events.features.index_select(0, rows) + shaken, weights, events.bins[rows])

        return Epochs(batches, self.steps)

    def loss(self, batch: Batch) -> Tensor:
        done = self.current_epoch / self.planned_epochs
        hidden = self.classifier.hidden(batch.features)
        logits = self.score_layer(hidden)[:, 0].float()
        tilts = self.tilt_layer(hidden)[:, 0].float() * (self.tilt and done >= TILT_START)
        likelihood = weighted_mean(self.mixture.log_likelihood(logits, tilts, batch.bins), batch.weights)
        # In units of what the bins can tell of the class, so that the other terms weigh the same on any data.
        loss = -likelihood / self.mixture.information
        self.record("train/loss", loss.detach().mean())
        loss = loss + self.tilt_penalty * weighted_mean(tilts.square(), batch.weights.abs())
        if self.self_training and done >= SELF_TRAINING_START:
            entropy = entr(self.mixture.signal_share) + entr(1 - self.mixture.signal_share)
            loss = loss + self.self_training / entropy * event_loss(
                logits, self.soft_labels(logits, batch), batch.weights
            )
        return loss + self.sparsity * self.first_layer.weight.norm(dim=1).sum(dim=1)

    @torch.no_grad()
    def soft_labels(self, logits: Tensor, batch: Batch) -> Tensor:
        """Sharpened scores, shifted in each bin so that their mean is its fraction. One damped Newton step a batch."""
        sharpened = logits / self.temperature
        labels = (sharpened + self.shifts[:, batch.bins]).sigmoid()
        # A product, because a GPU adds into bins in no fixed order.
        members = (batch.bins[:, None] == torch.arange(self.shifts.shape[1], device=self.device)).float()
        counts = batch.weights / (batch.weights.abs() @ members / members.sum(dim=0).clamp(min=1))[batch.bins]
        excess = ((labels - self.mixture.fractions[batch.bins]) * counts) @ members
        self.shifts -= (excess / ((labels * (1 - labels)) @ members + 2)).clamp(-2, 2) / 2
        return (sharpened + self.shifts[:, batch.bins]).sigmoid()
