"""What kind of picture an image is, in a few hundred numbers that its size, colour and exposure hardly change."""

import torch
from torch import Tensor
from torch.nn import functional

LONGEST_SIDE, FROM_AFAR = 48, 6
SCALES = 3
TONES = (0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98)
CELLS, DIRECTIONS = 5, 8


def appearance(images: Tensor) -> Tensor:
    """Pixels in 0..1, [images, channels, height, width] -> [images, features], graininess first."""
    size = [min(side, LONGEST_SIDE) for side in images.shape[2:]]
    grey = functional.interpolate(images.mean(1, keepdim=True), size, mode="bilinear", antialias=True)
    standard = (grey - grey.mean((2, 3), keepdim=True)) / (grey.std((2, 3), keepdim=True) + 1e-5)
    return torch.cat([_graininess(standard), _texture(standard), _tones(grey.flatten(1)), _layout(standard)], dim=1)


def _graininess(maps: Tensor) -> Tensor:
    """How much of the contrast is lost from afar. For noise it is nearly all."""
    return -(functional.adaptive_avg_pool2d(maps, FROM_AFAR).flatten(1).std(dim=1, keepdim=True) + 1e-3).log()


def _texture(maps: Tensor) -> Tensor:
    """How strong and how sparse edges and spots are, at each scale."""
    sizes, middle = [maps.abs().mean((1, 2, 3))], maps.flatten(1).quantile(0.5, dim=1, keepdim=True)
    for _ in range(SCALES):
        if min(maps.shape[2:]) < 4:
            break
        spots = maps[..., 1:-1, 1:-1] - functional.avg_pool2d(maps, 3, 1)
        for response in (*_edges(maps), spots):
            sizes += [response.abs().mean((1, 2, 3)), response.square().mean((1, 2, 3)).sqrt()]
        sizes.append(spots.relu().square().mean((1, 2, 3)).sqrt())
        maps = functional.avg_pool2d(maps, 2)
    return torch.cat([(torch.stack(sizes, dim=1) + 0.01).log(), middle], dim=1)


def _tones(levels: Tensor) -> Tensor:
    """The share of pixels below each tone, on the scale at which shares vary evenly."""
    low, high = levels.aminmax(dim=1, keepdim=True)
    shares = [(levels < low + tone * (high - low)).float().mean(dim=1) for tone in TONES]
    return torch.stack(shares, dim=1).sqrt().asin()


def _layout(maps: Tensor) -> Tensor:
    """Histograms of oriented gradients (Dalal and Triggs 2005)."""
    across, down, _ = _edges(maps)
    angles = torch.arange(DIRECTIONS, device=maps.device)[:, None, None] * (2 * torch.pi / DIRECTIONS)
    along = (across * angles.cos() + down * angles.sin()).relu_().square_().square_()
    votes = along / (torch.hypot(across, down) ** 3 + 1e-12)
    return functional.normalize(functional.adaptive_avg_pool2d(votes, CELLS).flatten(1).sqrt())


def _edges(maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Across, down and diagonal differences in each square of four pixels."""
    sums, steps = maps[..., 1:] + maps[..., :-1], maps.diff(dim=3)
    return steps[..., 1:, :] + steps[..., :-1, :], sums.diff(dim=2), steps.diff(dim=2)
