"""Dense local descriptors: RootSIFT (Arandjelovic and Zisserman, CVPR 2012) on a grid, at three scales."""

import math
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

ORIENTATIONS = 12
CELL, STRIDE = 6, 3  # pixels
CELLS = 4  # a descriptor covers CELLS x CELLS cells
SCALES = (1.0, 0.75, 0.56)
# Images are enlarged or shrunk into this range of pixels, so that a cell sees about as much of any of them.
FEWEST_PIXELS, MOST_PIXELS = 48 * 48, 12_500
SHORTEST_SIDE = 4 * CELL
# A patch with less gradient than this a pixel is noise, and counts for less than half.
FAINT = 0.003
COLOUR_WEIGHT = 0.25


def resized(images: Tensor, size: tuple[int, int]) -> Tensor:
    return images if images.shape[2:] == size else functional.interpolate(images, size, mode="bilinear", antialias=True)


def size_within(height: int, width: int, fewest: int, most: int, shortest: int) -> tuple[int, int]:
    """The same proportions with `fewest` to `most` pixels."""
    zoom = math.sqrt(min(max(height * width, fewest), most) / (height * width))
    return max(round(height * zoom), shortest), max(round(width * zoom), shortest)


def map_channels(colours: int) -> int:
    return ORIENTATIONS + 4 * (colours == 3)


def describe(images: Tensor, projection: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Descriptors [images, places, dim], their weights [images, places] and their positions [places, 2].

    `projection` is [dim, map channels x CELLS x CELLS]. It is linear, so it can act as a convolution on the maps, and
    the far longer raw descriptors are never made.
    """
    height, width = size_within(images.shape[2], images.shape[3], FEWEST_PIXELS, MOST_PIXELS, SHORTEST_SIDE)
    kernel = projection.reshape(len(projection), -1, CELLS, CELLS)
    over_cells = partial(functional.conv2d, dilation=CELL // STRIDE, padding=CELL // STRIDE)
    descriptors, weights, positions = [], [], []
    for scale in SCALES:
        size = (round(height * scale), round(width * scale))
        maps = _cell_histograms(resized(images, size))
        energy = over_cells(maps.sum(dim=1, keepdim=True), maps.new_ones(1, 1, CELLS, CELLS))
        floored = energy + FAINT * CELLS**2
        projected = over_cells(maps.sqrt_(), kernel).mul_(floored.rsqrt())
        descriptors.append(projected.permute(0, 2, 3, 1).flatten(1, 2))
        weights.append((energy / floored).flatten(1))
        axes = [(torch.arange(n) - (n - 1) / 2) * STRIDE / side for n, side in zip(energy.shape[2:], size, strict=True)]
        positions.append(torch.cartesian_prod(*axes))
    return torch.cat(descriptors, dim=1), torch.cat(weights, dim=1), torch.cat(positions).to(images.device)


def _cell_histograms(images: Tensor) -> Tensor:
    """Each cell's gradient by direction, and its opponent colours: [images, map channels, rows, columns]."""
    grey = functional.pad(images.mean(dim=1, keepdim=True), (1, 1, 1, 1), mode="replicate")[:, 0, ..., None]
    across, down = grey[:, 1:-1, 2:] - grey[:, 1:-1, :-2], grey[:, 2:, 1:-1] - grey[:, :-2, 1:-1]
    length, turn = torch.hypot(across, down), torch.atan2(down, across) * (ORIENTATIONS / (2 * math.pi))
    below = turn.floor()
    upper_share = (turn - below) * length
    maps = images.new_zeros(*length.shape[:3], ORIENTATIONS)
    maps.scatter_(3, below.long() % ORIENTATIONS, length - upper_share)
    maps.scatter_(3, (below.long() + 1) % ORIENTATIONS, upper_share)
    if images.shape[1] == 3:
        red, green, blue = images.unbind(dim=1)
        opponents = torch.stack([red - green, blue - (red + green) / 2], dim=3) * COLOUR_WEIGHT
        maps = torch.cat([maps, opponents.relu(), (-opponents).relu()], dim=3)
    channels = maps.shape[3]
    triangle = (CELL - torch.arange(1 - CELL, CELL, device=images.device).abs()) / CELL**2
    window = triangle.repeat(channels, 1, 1, 1)
    maps = functional.conv2d(maps.permute(0, 3, 1, 2), window.mT, None, (STRIDE, 1), (CELL - 1, 0), groups=channels)
    return functional.conv2d(maps, window, None, (1, STRIDE), (0, CELL - 1), groups=channels).clamp_min_(0)
