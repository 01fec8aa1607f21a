"""Each loss is a mean over pairs or images, where the papers write sums."""

import math

import torch
from torch import Tensor
from torch.nn import functional

# Keeps SEVEN's logarithm finite for a negative pair of identical images.
SMALLEST_DISTANCE = 1e-6


def distance(first: Tensor, second: Tensor) -> Tensor:
    """Euclidean, row by row. Unlike the root of a sum of squares, its gradient at zero is zero and not NaN."""
    return torch.linalg.vector_norm(first - second, dim=1)


def pair_distances(embeddings: Tensor) -> Tensor:
    """For embeddings in which the two of a pair stand next to each other."""
    return distance(embeddings[0::2], embeddings[1::2])


def contrastive_loss(distances: Tensor, same: Tensor, margin: float, weights: Tensor | None = None) -> Tensor:
    """Eq. 4 of Noroozi et al., "Virtual Adversarial Training for Semi-supervised Verification Tasks"."""
    losses = torch.where(same, distances, functional.relu(margin - distances)).square()
    return _mean(losses) if weights is None else (losses * weights).sum() / weights.sum().clamp(min=1e-12)


def ddml_loss(distances: Tensor, same: Tensor, tau: float, sharpness: float) -> Tensor:
    """g(1 - l (tau - d^2)) / 2 with l = +-1 and g a softplus: Hu, Lu and Tan, CVPR 2014."""
    slack = tau - distances.square()
    return _mean(functional.softplus(1 - torch.where(same, slack, -slack), beta=sharpness)) / 2


def seven_loss(distances: Tensor, same: Tensor) -> Tensor:
    """Cross-entropy on p = 1 - tanh(d): Noroozi et al., IJCAI 2017."""
    # 1 - tanh(d) = 2 sigmoid(-2d), whose logarithm stays exact where tanh has rounded to 1.
    log_same = functional.logsigmoid(-2 * distances) + math.log(2)
    log_different = distances.clamp_min(SMALLEST_DISTANCE).tanh().log()
    return -_mean(torch.where(same, log_same, log_different))


def reconstruction_loss(reconstructed: Tensor, images: Tensor) -> Tensor:
    """The Euclidean distance between an image and its reconstruction."""
    return distance(reconstructed.flatten(1), images.flatten(1)).mean()


def _mean(losses: Tensor) -> Tensor:
    """A batch from a user's loader may hold no labelled pair."""
    return losses.mean() if len(losses) else losses.sum()
