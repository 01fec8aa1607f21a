"""The model that a run saves."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from suite.core.saved_model import Portable
from suite.verification.data.pairs import as_pixels
from suite.verification.images import Preprocessing
from suite.verification.losses import distance

PIXELS_A_PASS = 1 << 20


class Verifier(Portable):
    """An embedding with its preprocessing and threshold. It takes [images, channels, height, width] in 0..1."""

    def __init__(self, embedder: Portable, preprocessing: dict[str, Any], threshold: float) -> None:
        super().__init__(embedder=embedder, preprocessing=preprocessing, threshold=threshold)
        self.embedder = embedder
        self.preprocessing = Preprocessing(**preprocessing)
        self.threshold = threshold

    def preprocess(self, *images: Image.Image) -> Tensor:
        return as_pixels(torch.from_numpy(np.stack([self.preprocessing(image) for image in images])))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Each pair's distance."""
        return distance(self.embedder(first), self.embedder(second))

    def same(self, first: Tensor, second: Tensor) -> Tensor:
        return self(first, second) <= self.threshold


@torch.no_grad()
def embed_images(embedder: nn.Module, images: Tensor) -> Tensor:
    """Embed stored uint8 images as the saved model does: in evaluation mode and float32."""
    was_training = embedder.training
    embedder.eval()
    with torch.autocast(images.device.type, enabled=False):
        pieces = images.split(max(1, PIXELS_A_PASS // images[0].numel()))
        embeddings = torch.cat([embedder(as_pixels(piece)) for piece in pieces])
    embedder.train(was_training)
    return embeddings


def score_pairs(embedder: nn.Module, images: Tensor, pairs: Tensor) -> Tensor:
    """Each pair's distance, embedding each image that occurs once."""
    used, rows = pairs.unique(return_inverse=True)
    embeddings = embed_images(embedder, images[used])
    return distance(embeddings[rows[:, 0]], embeddings[rows[:, 1]])
