"""WSC with the adversary that Cheong's report proposes in Eq. 5-7, as written or in a conditional form.

As written, it asks the score to be independent of z, while Eq. 2 asks each bin's mean score to follow that bin's
fraction. The conditional form penalises only what the score says of z beyond what the class explains.
"""

from collections.abc import Iterator
from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from suite.core.data import Epochs, derived_seed
from suite.core.errors import SuiteError
from suite.weak.data.batches import Batch, BatchEvents, BinBatch, mixed_rows, take
from suite.weak.data.binning import MOST_BINS
from suite.weak.data.events import BinnedEvents
from suite.weak.losses import bin_loss
from suite.weak.methods.adversary import Adversary, Mixture, Prior
from suite.weak.methods.wsc import Wsc


class AdversarialWsc(Wsc):
    revision = "7076a113617c"

    def __init__(
        self,
        events: BinnedEvents,
        beta: NonNegativeFloat = 0.2,
        adversary: Literal["plain", "conditional"] = "plain",
        warmup_epochs: NonNegativeInt = 0,
        adversary_hidden: tuple[PositiveInt, ...] = (16,),
        adversary_learning_rate: PositiveFloat = 0.03,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if not events.ordered and len(events.fractions) > MOST_BINS:
            raise SuiteError(f"An adversary guesses among at most {MOST_BINS:,} groups. Choose method=robust_wsc.")
        self.beta = beta
        self.warmup_epochs = warmup_epochs
        self.adversary_learning_rate = adversary_learning_rate
        replicas = self.classifier.replicas
        self.adversary = Adversary(len(events.fractions), replicas, adversary_hidden)
        self.null = Mixture(events, replicas) if adversary == "conditional" else Prior(events)

    def parameter_groups(self) -> list[dict[str, Any]]:
        # One optimiser serves both players, because Adam skips the weights that a step gave no gradient.
        guessers = [*self.adversary.parameters(), *self.null.parameters()]
        return [*super().parameter_groups(), {"params": guessers, "initial_lr": self.adversary_learning_rate}]

    def epochs(self, events: BinnedEvents, batch_events: BatchEvents) -> Epochs:
        """Eq. 7: each epoch trains the adversary, on events of all bins, and then the classifier, bin by bin."""
        bins = super().epochs(events, batch_events)

        def batches() -> Iterator[Batch]:
            # Random numbers of its own leave the classifier the batches of plain WSC, which beta = 0 then repeats.
            generator = torch.Generator().manual_seed(derived_seed(torch.initial_seed(), 0))
            for rows in mixed_rows(events, batch_events, len(bins), generator):
                yield Batch(*take(events, rows))
            yield from bins

        return Epochs(batches, 2 * len(bins))

    def loss(self, batch: Batch) -> Tensor:
        for guesser in (self.adversary, self.null):
            guesser.requires_grad_(not isinstance(batch, BinBatch))
        return self.classifier_loss(batch) if isinstance(batch, BinBatch) else self.adversary_loss(batch)

    def adversary_loss(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            scores = self.classifier.scores(batch.features)
        # Eq. 5. The null model is fitted by its own loss alone.
        null_loss, adversary_loss = self.guessing_losses(scores, batch, apart=True)
        self.record("train/adversary_gain", (null_loss - adversary_loss).detach().mean())
        return null_loss + adversary_loss

    def classifier_loss(self, batch: BinBatch) -> Tensor:
        logits = self.classifier.logits(batch.features)
        # An adversary that pushes an untrained classifier can leave it ranking the classes the wrong way round.
        if self.current_epoch < self.warmup_epochs:
            return self.weak_loss(logits, batch)
        null_loss, adversary_loss = self.guessing_losses(logits.sigmoid(), batch, apart=False)
        # Eq. 6, whose l_g is a mean over events and not over bins. In the plain form, the null's loss is a constant.
        return self.weak_loss(logits, batch) - self.beta * batch.relative_size * (adversary_loss - null_loss)

    def guessing_losses(self, scores: Tensor, batch: Batch, apart: bool) -> tuple[Tensor, Tensor]:
        null_guess = self.null(scores)
        null_loss = bin_loss(null_guess, batch.bins, batch.weights)
        guess = self.adversary(scores, null_guess.detach() if apart else null_guess)
        return null_loss, bin_loss(guess, batch.bins, batch.weights)
