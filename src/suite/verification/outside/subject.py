"""What the training images look like, as a saved model keeps it."""

import torch
from torch import Tensor

from suite.core.saved_model import Portable
from suite.verification.outside.appearance import appearance

# Noise lies near the middle of any subject, so nearness to clutter counts against an image (Ren et al. 2021).
CLUTTER_WEIGHT = 0.75


class Subject(Portable):
    """Two Gaussians over the images' appearance: the training images' in row 0, and random clutter's in row 1."""

    centres: Tensor
    whitenings: Tensor
    towards_clutter: Tensor  # the direction that best tells the two apart
    limits: Tensor

    def __init__(self, features: int) -> None:
        super().__init__(features=features)
        self.register_buffer("centres", torch.zeros(2, 1, features))
        self.register_buffer("whitenings", torch.zeros(2, features, features))
        self.register_buffer("towards_clutter", torch.zeros(features))
        self.register_buffer("limits", torch.zeros(3))

    def forward(self, images: Tensor) -> Tensor:
        """Whether each image shows something else. Pixels are in 0..1."""
        return (self.strangeness(appearance(images)) > self.limits).any(dim=1)

    def strangeness(self, features: Tensor) -> Tensor:
        """[images, 3]: the distance from the training images, the way towards clutter, and the graininess."""
        centred = features - self.centres
        own, clutter = (centred @ self.whitenings).norm(dim=2).clamp(min=1e-6).log()
        return torch.stack([own - CLUTTER_WEIGHT * clutter, centred[0] @ self.towards_clutter, features[:, 0]], dim=1)
