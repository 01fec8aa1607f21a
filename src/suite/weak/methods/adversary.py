"""Networks that guess an event's bin of z from its score.

Scores are [replicas, events], and a guess is log-probabilities, [replicas, bins, events].
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from suite.weak.data.events import BinnedEvents
from suite.weak.losses import safe_log
from suite.weak.networks import ReplicaNetwork

LEAST_SHARE = 1e-12
LEAST_SCORE = 1e-4


class Prior(nn.Module):
    """p(z): the best guess if the score is independent of z, which is what the report asks for."""

    log_shares: Tensor

    def __init__(self, events: BinnedEvents) -> None:
        super().__init__()
        self.register_buffer("log_shares", safe_log(events.bin_shares())[:, None])

    def forward(self, scores: Tensor) -> Tensor:
        return self.log_shares.expand(len(scores), -1, scores.shape[1])


class Mixture(nn.Module):
    """q(s) p(z|signal) + (1 - q(s)) p(z|background): the best guess if the score knows of z only through the class.

    q is a sigmoid of the score's logit with a positive slope. Were it free to fall, an inverted score would do as well.
    """

    signal: Tensor
    background: Tensor

    def __init__(self, events: BinnedEvents, replicas: int) -> None:
        super().__init__()
        self.log_slope = nn.Parameter(torch.zeros(replicas, 1, 1))
        self.offset = nn.Parameter(torch.zeros(replicas, 1, 1))
        for name, fractions in (("signal", events.fractions), ("background", 1 - events.fractions)):
            # The floor keeps the guess for an empty or pure bin above zero.
            weights = (events.bin_shares() * fractions).clamp(min=LEAST_SHARE)
            self.register_buffer(name, (weights / weights.sum())[:, None])

    def forward(self, scores: Tensor) -> Tensor:
        logits = self.offset + self.log_slope.exp() * scores[:, None].logit(LEAST_SCORE)
        return torch.addcmul(logits.sigmoid() * self.signal, (-logits).sigmoid(), self.background).log()


class Adversary(nn.Module):
    """g(z|s) of Eq. 5, learnt as a correction to a null model's guess.

    Were the two fitted apart, their different errors would push the classifier even where nothing is left to gain.
    """

    def __init__(self, bins: int, replicas: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.network = ReplicaNetwork(replicas, 1, hidden, bins)
        for parameter in self.network.layers[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, scores: Tensor, null_guess: Tensor) -> Tensor:
        # In -1..1, because on inputs in 0..1 more of the ReLUs would never fire.
        return (null_guess + self.network(2 * scores[:, None] - 1)).log_softmax(dim=1)
