"""Changes to an image that leave its identity alone."""

import math

import torch
from torch import Tensor
from torch.nn import functional

# The largest distortions. Lengths are shares of half the image.
ROTATION, LOG_ZOOM, SHIFT, SHEAR, WARP = math.radians(15), 0.2, 0.12, 0.25, 0.08
LOG_GAMMA, CONTRAST = 0.75, 0.2


def distort(images: Tensor, mirror: bool, strength: float = 1.0) -> Tensor:
    """A random affine map, smooth warp and tone curve for each image."""
    count, _, height, width = images.shape
    # Drawn on the CPU, so that a seed gives the same distortions on every device.
    draws, warp = (torch.rand(9, count) * 2 - 1) * strength, torch.randn(count, 2, 4, 4) * strength
    turn, wide, tall, shear, right, down, gamma, contrast, side = draws.to(images.device, non_blocking=True)
    cos, sin = (turn * ROTATION).cos(), (turn * ROTATION).sin()
    wide, tall = (wide * LOG_ZOOM).exp() * (side.sign() if mirror else 1), (tall * LOG_ZOOM).exp()
    rows = [cos * wide, (shear * SHEAR - sin * wide) * height / width, right * SHIFT]
    rows += [sin * tall * width / height, cos * tall, down * SHIFT]
    grid = functional.affine_grid(torch.stack(rows, dim=1).view(-1, 2, 3), list(images.shape), align_corners=False)
    warp = functional.interpolate(warp.to(images.device, non_blocking=True), (height, width), mode="bilinear")
    # What comes into view takes the median colour of the image's left and right edges.
    ground = images[..., :: width - 1].flatten(2).sort(dim=2).values[..., height - 1, None, None]
    moved = (
        functional.grid_sample(images - ground, grid + WARP * warp.permute(0, 2, 3, 1), align_corners=False) + ground
    )
    toned = moved.clamp_min(1e-4).log_().mul_((gamma * LOG_GAMMA).exp().view(-1, 1, 1, 1)).exp_()
    return toned.mul_(1 + CONTRAST * contrast.view(-1, 1, 1, 1))
