"""Making balanced pairs from images with identities. Arrays hold image numbers; `identities[image]` is its owner."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from suite.core.errors import SuiteError


def in_couples(images: np.ndarray, identities: np.ndarray, rng: Generator) -> np.ndarray:
    """A random order that can be cut anywhere and leave both parts with partners for their positive pairs."""
    ordered, start, end = _by_identity(rng.permutation(images), identities)
    matched = np.arange(len(ordered)) < end - (end - start) % 2
    return np.concatenate(
        [rng.permutation(ordered[matched].reshape(-1, 2)).ravel(), rng.permutation(ordered[~matched])]
    )


def pair_up(images: np.ndarray, identities: np.ndarray, rng: Generator) -> np.ndarray:
    """One pair for each image, inside `images`: half of them positive, as far as the identities allow.

    Each partner is drawn on its own, as in the paper. A neater matching would let the graph of the pairs give their
    hidden labels away.
    """
    if len(images) == 0:
        return np.empty((0, 2), dtype=np.int64)
    ordered, start, end = _by_identity(images, identities)
    count, own = len(ordered), end - start
    if own[0] == count:
        raise SuiteError(f"A part of the split has {count} images of one identity, so no negative pair.")
    # Both are uniform: a step forward around the image's own identity, or around all of the others.
    fellow = start + (np.arange(count) - start + 1 + rng.integers(np.maximum(own - 1, 1))) % own
    partner = (end + rng.integers(count - own)) % count
    positive = rng.permutation(np.flatnonzero(own > 1))[: count // 2]
    partner[positive] = fellow[positive]
    return rng.permutation(np.stack([ordered, ordered[partner]], axis=1))


def chained_pairs(images: np.ndarray, identities: np.ndarray, rng: Generator) -> np.ndarray:
    """Positive pairs that connect all images of each identity, and as many negative ones between random images."""
    ordered, start, end = _by_identity(rng.permutation(images), identities)
    positives = np.stack([ordered[:-1], ordered[1:]], axis=1)[start[:-1] == start[1:]]
    partner = (end + rng.integers(len(ordered) - (end - start))) % len(ordered)
    negatives = rng.permutation(np.stack([ordered, ordered[partner]], axis=1))
    return np.concatenate([positives, negatives[: len(positives)]])


def graph_of(pairs: np.ndarray, size: int) -> csr_array:
    return coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(size, size)).tocsr()


def components(pairs: np.ndarray, size: int) -> np.ndarray:
    """A number for each of `size` items, equal for those that the pairs connect."""
    return connected_components(graph_of(pairs, size), directed=False)[1].astype(np.int64)


def _by_identity(images: np.ndarray, identities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The images sorted by identity, and for each the start and end of its identity's stretch."""
    ordered = images[np.argsort(identities[images], kind="stable")]
    owners = identities[ordered]
    return ordered, np.searchsorted(owners, owners, "left"), np.searchsorted(owners, owners, "right")
