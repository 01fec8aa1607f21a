"""Making balanced pairs from images with identities. Arrays hold image numbers; `identities[image]` is its owner."""

import numpy as np
from numpy.random import Generator

from suite.core.errors import SuiteError


def couples(images: np.ndarray, identities: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Match images at random within each identity: [couples, 2] in random order, and the images left over."""
    shuffled = rng.permutation(images)
    ordered = shuffled[np.argsort(identities[shuffled], kind="stable")]
    _, starts, counts = np.unique(identities[ordered], return_index=True, return_counts=True)
    rank = np.arange(len(ordered)) - np.repeat(starts, counts)
    matched = rank < np.repeat(counts - counts % 2, counts)
    return rng.permutation(ordered[matched].reshape(-1, 2)), rng.permutation(ordered[~matched])


def in_couples(images: np.ndarray, identities: np.ndarray, rng: Generator) -> np.ndarray:
    """A random order that can be cut anywhere and leave both parts with partners for their positive pairs."""
    matched, left_over = couples(images, identities, rng)
    return np.concatenate([matched.ravel(), left_over])


def pair_up(images: np.ndarray, identities: np.ndarray, rng: Generator) -> np.ndarray:
    """One pair for each image, inside `images`: half of them positive, as far as the identities allow."""
    if len(images) == 0:
        return np.empty((0, 2), dtype=np.int64)
    if len(np.unique(identities[images])) < 2:
        raise SuiteError(f"A part of the split has {len(images)} images of one identity, so no negative pair.")
    positives, left_over = couples(images, identities, rng)
    # Where identities have odd counts, some left-over images make up the half with a second partner.
    owners, first_of = np.unique(identities[positives[:, 0]], return_index=True)
    extra = left_over[np.isin(identities[left_over], owners)][: len(images) // 2 - len(positives)]
    partners = positives[first_of[np.searchsorted(owners, identities[extra])], 1]
    positives = np.concatenate([positives, np.stack([extra, partners], axis=1)])

    anchors = np.setdiff1d(images, positives[:, 0])
    negatives = np.stack([anchors, _strangers(anchors, images, identities, rng)], axis=1)
    return rng.permutation(np.concatenate([positives, negatives]))


def _strangers(anchors: np.ndarray, images: np.ndarray, identities: np.ndarray, rng: Generator) -> np.ndarray:
    """For each anchor, a uniformly drawn image of another identity."""
    ordered = images[np.argsort(identities[images], kind="stable")]
    start, end = (np.searchsorted(identities[ordered], identities[anchors], side) for side in ("left", "right"))
    drawn = rng.integers(len(images) - (end - start))
    return ordered[np.where(drawn < start, drawn, drawn + end - start)]
