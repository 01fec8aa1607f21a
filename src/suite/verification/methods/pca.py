"""The distance after principal component analysis of the training images. Only its threshold uses labels."""

import math

import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional

from suite.core.build import Share
from suite.core.saved_model import Portable
from suite.verification.data.pairs import TrainingSplit, as_pixels

MOST_IMAGES = 10_000


class Pca(Portable):
    revision = "05685fb92015"
    mean: Tensor
    projection: Tensor

    def __init__(self, image_shape: tuple[int, int, int], components: PositiveInt, whitening: Share = 0.0) -> None:
        """Each component is divided by its standard deviation to the power `whitening`."""
        super().__init__(image_shape=image_shape, components=components, whitening=whitening)
        self.whitening = whitening
        pixels = math.prod(image_shape)
        self.register_buffer("mean", torch.zeros(pixels))
        self.register_buffer("projection", torch.zeros(pixels, min(components, pixels)))

    def fit(self, split: TrainingSplit) -> None:
        pixels = as_pixels(split.images[:MOST_IMAGES]).flatten(1)
        self.mean.copy_(pixels.mean(dim=0))
        wanted = self.projection.shape[1]
        _, values, vectors = torch.svd_lowrank(pixels - self.mean, q=min(2 * wanted + 10, *pixels.shape), niter=4)
        # Directions without variance hold rounding noise, which whitening would blow up.
        kept = int((values[:wanted] > 1e-4 * values[0]).sum())
        deviations = values[:kept] / math.sqrt(len(pixels))
        self.projection[:, :kept] = vectors[:, :kept] / deviations**self.whitening

    def forward(self, images: Tensor) -> Tensor:
        # The components hold more of a fitted image than of a new one. Without unit length, a threshold from the
        # training images would accept nearly every new pair.
        return functional.normalize((images.flatten(1) - self.mean) @ self.projection)
