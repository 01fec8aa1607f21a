"""The losses of Cheong, "Weakly Supervised Classifiers with Adversarial Training in High-energy Physics" (2017).

Each returns one value a replica. `weights` is [events] and sums to 1.
"""

from torch import Tensor
from torch.nn import functional

# Keeps a logarithm and its gradient finite in float32.
TINY = 1e-30


def event_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Eq. 1: the cross-entropy of each event against its label. `logits` is [replicas, events]."""
    targets = labels.float().expand_as(logits)
    return weighted_mean(functional.binary_cross_entropy_with_logits(logits, targets, reduction="none"), weights)


def fraction_loss(logits: Tensor, fraction: Tensor, weights: Tensor) -> Tensor:
    """A term of Eq. 2: the cross-entropy of a bin's mean score against its fraction. `logits` is [replicas, events]."""
    signal = weighted_mean(logits.sigmoid(), weights)
    # Not 1 - signal, which rounds to zero for a confident network and leaves it no gradient to recover by.
    background = weighted_mean((-logits).sigmoid(), weights)
    return -fraction * safe_log(signal) - (1 - fraction) * safe_log(background)


def bin_loss(guess: Tensor, bins: Tensor, weights: Tensor) -> Tensor:
    """l_g of Eq. 6: the cross-entropy of each event's bin. `guess` is log-probabilities, [replicas, bins, events]."""
    return -weighted_mean(guess.gather(1, bins.expand(len(guess), 1, -1))[:, 0], weights)


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Not a matrix product, which autocast would round to 16 bits."""
    return (values * weights).sum(dim=-1)


def safe_log(values: Tensor) -> Tensor:
    return values.clamp(min=TINY).log()
