"""The small network that `fusion` trains without labels."""

import math

import torch
from torch import Tensor, nn

from suite.core.saved_model import Portable
from suite.verification.encoders import ConvEncoder
from suite.verification.fusion.representations.descriptors import resized, size_within

DIM = 256
CHANNELS = (16, 32, 64, 128)
MOST_PIXELS = 32 * 32


class SmallNetwork(Portable):
    """It sees a thumbnail, and so the overall shape that local descriptors miss."""

    centre: Tensor

    def __init__(self, image_shape: tuple[int, int, int], mirror: bool) -> None:
        super().__init__(image_shape=image_shape, mirror=mirror)
        self.mirror = mirror
        self.size = size_within(image_shape[1], image_shape[2], 0, MOST_PIXELS, shortest=8)
        blocks = min(int(math.log2(min(self.size) / 1.5)), len(CHANNELS))
        encoder = ConvEncoder((image_shape[0], *self.size), list(CHANNELS[-blocks:]), DIM, unit_length=False)
        self.layers = nn.Sequential(encoder, nn.BatchNorm1d(DIM), nn.ReLU())
        self.register_buffer("centre", torch.zeros(DIM))

    def thumbnails(self, images: Tensor) -> Tensor:
        return resized(images, self.size)

    def forward(self, images: Tensor) -> Tensor:
        small = self.thumbnails(images)
        features = (self.layers(small) + self.layers(small.flip(3))) / 2 if self.mirror else self.layers(small)
        return features - self.centre
