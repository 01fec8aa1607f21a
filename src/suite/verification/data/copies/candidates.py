"""Pairs of images that look alike from afar, in a time that grows like the number of images."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

SKETCH_SIDE = 8
# In grey levels. Contrast under this is not magnified, since rounding would be too.
FAINTEST = 1.0
# A copy's sketch lies within this distance, plus the second over its shorter side: small pictures lose more.
RADIUS, RADIUS_FOR_SMALL = 0.08, 4.0
TREES, LEAF, NEIGHBOURS = 8, 256, 2


def sketches_of(images: np.ndarray) -> Tensor:
    """Stored images -> [images, 64]: their coarse light and shade, at about unit length."""
    sketches = []
    for piece in torch.from_numpy(images).split(max(1, (1 << 22) // images[0].size)):
        grey = piece.float().mean(1, keepdim=True)
        sketches.append(functional.interpolate(grey, SKETCH_SIDE, mode="bilinear", antialias=True).flatten(1))
    centred = (joined := torch.cat(sketches)) - joined.mean(1, keepdim=True)
    return centred / (centred.norm(dim=1, keepdim=True) + FAINTEST * SKETCH_SIDE)


def close_pairs(sketches: Tensor, shorter_sides: np.ndarray) -> np.ndarray:
    """[pairs, 2] of rows, each once: every image with its nearest few, where those are close enough to be copies."""
    count, rng = len(sketches), np.random.default_rng(0)
    radii = RADIUS + RADIUS_FOR_SMALL / torch.from_numpy(shorter_sides).float()
    distances, partners = torch.full((count, NEIGHBOURS), torch.inf), torch.arange(count)[:, None].repeat(1, NEIGHBOURS)
    for _ in range(TREES if count > LEAF else 1):
        for rows in _leaves(sketches, torch.arange(count), rng):
            among = torch.cdist(sketches[rows], sketches[rows]).fill_diagonal_(torch.inf)
            near, columns = among.topk(min(NEIGHBOURS, len(rows)), largest=False)
            found = rows[columns]
            is_known = (found[..., None] == partners[rows, None]).any(dim=2)
            near = torch.cat([distances[rows], near.masked_fill(is_known, torch.inf)], dim=1)
            distances[rows], best = near.topk(NEIGHBOURS, largest=False)
            partners[rows] = torch.cat([partners[rows], found], dim=1).gather(1, best)
    is_close = distances <= torch.maximum(radii[:, None], radii[partners])
    pairs = torch.stack([is_close.nonzero()[:, 0], partners[is_close]], dim=1)
    return np.unique(pairs.sort(dim=1).values.numpy(), axis=0)


def _leaves(sketches: Tensor, rows: Tensor, rng: np.random.Generator) -> list[Tensor]:
    """Of a random projection tree (Dasgupta and Freund 2008). A cut seldom parts two close points."""
    if len(rows) <= LEAF:
        return [rows]
    first, second = sketches[rows[rng.choice(len(rows), 2, replace=False)]]
    halves = rows[(sketches.index_select(0, rows) @ (first - second)).numpy().argpartition(len(rows) // 2)].chunk(2)
    return [leaf for half in halves for leaf in _leaves(sketches, half, rng)]
