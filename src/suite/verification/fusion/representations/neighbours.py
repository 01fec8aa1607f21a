"""Nearest neighbours by cosine, in pieces of bounded size."""

import math

import torch
from torch import Tensor
from torch.nn import functional

ROWS_A_PASS = 1024


def neighbours_within(points: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each point's most similar others: their cosines and their rows, both [points, count]."""
    unit, found = functional.normalize(points), []
    for start in range(0, len(unit), ROWS_A_PASS):
        cosines = unit[start : start + ROWS_A_PASS] @ unit.T
        cosines.diagonal(start).fill_(-math.inf)
        found.append(cosines.topk(min(count, len(unit) - 1)))
    return torch.cat([top.values for top in found]), torch.cat([top.indices for top in found])


def mutual_neighbours(points: Tensor) -> Tensor:
    """[pairs, 2] of points that are each other's nearest."""
    nearest, rows = neighbours_within(points, 1)[1][:, 0], torch.arange(len(points), device=points.device)
    return torch.stack([rows, nearest], dim=1)[(nearest[nearest] == rows) & (rows < nearest)]
