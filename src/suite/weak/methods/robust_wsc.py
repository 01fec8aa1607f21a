"""A weak classifier for real data: boosted trees and networks on each event's likelihood for its bin. No paper has it.

With s the score and k the event's bin, the likelihood is s p(k|signal, x) + (1 - s) p(k|background, x). Both spectra
may tilt along z by amounts that further outputs of the networks learn, so a drift is not mistaken for the class.
Every network and series of trees leaves a fold out, and those events' likelihood weighs the two.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.special import entr

from suite.core.data import Epochs
from suite.weak.data.base import CHUNK
from suite.weak.data.batches import Batch, BatchEvents, importance_sampler
from suite.weak.data.events import BinnedEvents
from suite.weak.losses import event_loss, weighted_mean
from suite.weak.methods.base import ReplicaMethod
from suite.weak.methods.mixture import BinMixture
from suite.weak.methods.tree_partners import FOLDS, TreePartners, folds_of
from suite.weak.networks import ReplicaLinear

# A batch grows with the data up to this size, so that a large table's events are all likely to be seen.
LARGEST_BATCH = 8192
# The share of the schedule after which the tilts and the self-training begin. The score gets the first claim.
TILT_START, SELF_TRAINING_START = 0.1, 0.5
# The lasso's factor on an input that the trees use most, and what is added for one that they never use.
USED_INPUT, UNUSED_INPUT = 0.8, 4


@dataclass(frozen=True)
class FoldBatch(Batch):
    folds: Tensor  # [events]


class RobustWsc(ReplicaMethod):
    revision = "2"
    pooled = True
    encoder_defaults: ClassVar = {"decorrelate": True, "ranks": True}
    shifts: Tensor  # [replicas, bins]
    noise: Tensor  # [inputs]
    z_blur: Tensor  # [inputs]
    lasso: Tensor  # [replicas, inputs]
    own_folds: Tensor  # [replicas, 1]
    tree_seed: Tensor

    def __init__(
        self,
        events: BinnedEvents,
        bin_centres: Tensor,
        z_dependence: Tensor,
        guard: bool = True,
        trees: bool = True,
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
        learning_rate: PositiveFloat = 2e-2,
        **shared: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **shared)
        self.guard = guard
        self.trees = trees
        self.steps = steps
        self.batch_size = batch_size
        self.weight_decay = weight_decay
        self.sparsity = sparsity
        # Between two bins, a tilt and a signal are one and the same.
        self.tilt = tilt and events.ordered and len(events.fractions) > 2
        self.tilt_penalty = tilt_penalty
        self.self_training = self_training
        self.temperature = temperature
        self.mixture = BinMixture(events, bin_centres)
        self.partners: TreePartners | None = None
        self._blended_at = -1
        replicas = self.classifier.replicas
        self.first_layer, self.score_layer = (cast(ReplicaLinear, self.classifier.network.layers[n]) for n in (0, -1))
        self.tilt_layer = ReplicaLinear(replicas, self.score_layer.weight.shape[2], 2)
        with torch.no_grad():
            self.score_layer.bias.add_(self.mixture.signal_share.logit())
        self.register_buffer("shifts", self.mixture.log_ratios().repeat(replicas, 1))
        # What decorrelation leaves of z lies in fine detail, and the more so the more z it had to remove.
        self.register_buffer("z_blur", z_noise * z_dependence.sqrt() * self.classifier.scale)
        self.register_buffer("noise", torch.maximum(self.z_blur, input_noise * self.classifier.scale))
        self.register_buffer("lasso", torch.ones(replicas, len(z_dependence)))
        self.register_buffer("own_folds", torch.arange(replicas)[:, None] % FOLDS)
        self.register_buffer("tree_seed", torch.randint(2**31, ()))

    def parameter_groups(self) -> list[dict[str, Any]]:
        # The score's bias holds the overall share of signal, which must not decay towards one half.
        decaying = [parameter for parameter in self.parameters() if parameter is not self.score_layer.bias]
        shared = {"initial_lr": self.learning_rate, "decoupled_weight_decay": True}
        return [
            {"params": decaying, "weight_decay": self.weight_decay, **shared},
            {"params": self.score_layer.bias, **shared},
        ]

    def epochs(self, events: BinnedEvents, batch_events: BatchEvents) -> Epochs:
        if self.trees and self.partners is None:
            self.partners = TreePartners(events, self.mixture, self.z_blur, int(self.tree_seed))
            self.lasso.copy_(USED_INPUT + UNUSED_INPUT / (1 + self.partners.usefulness(len(self.lasso)).square()))
        size = max(self.batch_size, min(len(events.bins) // (self.steps * self.planned_epochs), LARGEST_BATCH))
        draw = importance_sampler(events, self.mixture.importance()[self.mixture.pool_of])

        def batches() -> Iterator[FoldBatch]:
            jitter = torch.randn(self.steps, size, len(self.noise)).to(self.device) * self.noise
            for rows, weights, shaken in zip(*draw(self.steps, size), jitter, strict=True):
                features, bins = events.features.index_select(0, rows) + shaken, self.mixture.pool_of[events.bins[rows]]
                yield FoldBatch(features, weights, bins, folds_of(events, rows))

        return Epochs(batches, self.steps)

    def loss(self, batch: FoldBatch) -> Tensor:
        done = self.current_epoch / self.planned_epochs
        weights = batch.weights * (batch.folds != self.own_folds) * (FOLDS / (FOLDS - 1))
        logits, tilts = self._outputs(batch.features, self.tilt and done >= TILT_START)
        likelihood = weighted_mean(self.mixture.log_likelihood(logits, tilts, batch.bins), weights)
        # In units of what the bins can tell of the class, so that the other terms weigh the same on any data.
        loss = -likelihood / self.mixture.information
        self.record("train/loss", loss.detach().mean())
        if tilts is not None:
            loss = loss + self.tilt_penalty * weighted_mean(tilts.square().sum(dim=1), weights.abs())
        if self.self_training and done >= SELF_TRAINING_START:
            entropy = entr(self.mixture.signal_share) + entr(1 - self.mixture.signal_share)
            trusted = weights * self.mixture.reliability[batch.bins]
            loss = loss + self.self_training / entropy * event_loss(logits, self.soft_labels(logits, batch), trusted)
        return loss + self.sparsity * (self.lasso * self.first_layer.weight.norm(dim=1)).sum(dim=1)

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

    def on_train_start(self) -> None:
        self._blended_at = -1

    def on_validation_start(self) -> None:
        """So that a checkpoint which is chosen by its validation holds the trees too."""
        if self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            self._blend()

    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        if self.current_epoch + 1 >= self.planned_epochs:
            self._blend()

    def on_train_end(self) -> None:
        self._blend()
        self.partners = None

    def _outputs(self, features: Tensor, tilted: bool) -> tuple[Tensor, Tensor | None]:
        """The networks' logits, [replicas, events], and tilts, [replicas, 2, events]."""
        hidden = self.classifier.hidden(features)
        return self.score_layer(hidden)[:, 0].float(), self.tilt_layer(hidden).float() if tilted else None

    @torch.no_grad()
    def _blend(self) -> None:
        if self.partners is None or self._blended_at == self.global_step:
            return
        events, folds = self.partners.events, torch.from_numpy(self.partners.folds).to(self.device)
        rows, held_out = (folds < self.classifier.replicas).nonzero()[:, 0], []
        for piece in rows.split(CHUNK // 16):
            logits, tilts = self._outputs(events.features[piece], self.tilt)
            own, bins = torch.arange(len(piece), device=self.device), self.mixture.pool_of[events.bins[piece]]
            tilts = logits.new_zeros(2, len(piece)) if tilts is None else tilts[folds[piece], :, own].T
            held_out.append(torch.cat([logits[folds[piece], own][None], self.mixture.tilted_ratios(tilts, bins)]))
        found = torch.cat(held_out, dim=1).cpu().numpy()
        self.classifier.set_blend(self.partners.blend(rows.cpu().numpy(), found[0], found[1:]))
        self._blended_at = self.global_step
