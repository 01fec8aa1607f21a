"""Folds that keep an identity's images together, as far as that can be told without their labels."""

import torch
from scipy.cluster.hierarchy import DisjointSet
from torch import Tensor

from suite.verification.fusion.representations.neighbours import neighbours_within

FOLDS = 5
LINKS = 5
# A group may hold a fortieth of the images. Few images are likely of few identities, so there it may hold a tenth.
USUAL_SHARE, LARGEST_SHARE, USUAL_IDENTITY = 1 / 40, 1 / 10, 40


def presumed_identities(points: Tensor, positives: Tensor) -> Tensor:
    """Join what `positives` join, and then near neighbours, nearest first, while the groups stay small."""
    largest = max(USUAL_SHARE * len(points), min(LARGEST_SHARE * len(points), USUAL_IDENTITY))
    groups = DisjointSet(range(len(points)))
    for first, second in positives.tolist():
        groups.merge(first, second)
    cosines, ends = neighbours_within(points, LINKS)
    order = cosines.flatten().argsort(descending=True, stable=True)
    for first, second in zip((order // ends.shape[1]).tolist(), ends.flatten()[order].tolist(), strict=True):
        if groups.subset_size(first) + groups.subset_size(second) <= largest:
            groups.merge(first, second)
    return torch.tensor([groups[image] for image in range(len(points))], device=points.device)


def folds_of(groups: Tensor) -> Tensor:
    """A fold for each member. Each group goes whole, the largest first, to the fold that is smallest so far."""
    _, inverse, sizes = groups.unique(return_inverse=True, return_counts=True)
    shuffled = torch.randperm(len(sizes)).tolist()
    counts, loads, folds = sizes.tolist(), [0] * FOLDS, [0] * len(sizes)
    for group in sorted(shuffled, key=counts.__getitem__, reverse=True):
        folds[group] = loads.index(min(loads))
        loads[folds[group]] += counts[group]
    return torch.tensor(folds, device=groups.device)[inverse]
