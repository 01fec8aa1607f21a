"""The model that a run saves."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from suite.core.errors import SuiteError
from suite.core.saved_model import Portable
from suite.verification.calibration import Calibration
from suite.verification.data.pairs import as_pixels
from suite.verification.io.decoding import AnyImage, Preprocessing, decoded, read_images
from suite.verification.losses import distance

PIXELS_A_PASS = 1 << 20
PAIRS_A_PASS = 1 << 12
# PyTorch picks its kernels by the batch's size, so new images always go through in batches of one size.
IMAGES_A_PASS = 16

Images = AnyImage | Iterable[AnyImage]
Against = Literal["ordinary", "hard"]


class Comparison(NamedTuple):
    """One value a pair in each field."""

    distance: Tensor
    probability: Tensor  # NaN for a model that was saved without a calibration
    same: Tensor


class Verifier(Portable):
    """An embedding with its preprocessing, threshold and probabilities."""

    def __init__(
        self,
        embedder: Portable,
        preprocessing: dict[str, Any],
        threshold: float,
        calibrations: dict[Against, dict[str, Any]] | None = None,
    ) -> None:
        super().__init__(embedder=embedder, preprocessing=preprocessing, threshold=threshold, calibrations=calibrations)
        self.embedder = embedder
        self.preprocessing = Preprocessing(**preprocessing)
        self.threshold = threshold
        self.calibrations = {against: Calibration(**values) for against, values in (calibrations or {}).items()}

    @property
    def positive_share(self) -> float:
        """The share of matches among all pairs that the probabilities assume."""
        return self.calibration().positive_share

    def preprocess(self, *images: AnyImage) -> Tensor:
        """[images, channels, height, width] in 0..1, as `forward` and `same` take them."""
        return as_pixels(torch.from_numpy(read_images(images, self.preprocessing)))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Each pair's distance."""
        return distance(self.embedder(first), self.embedder(second))

    def same(self, first: Tensor, second: Tensor) -> Tensor:
        return self(first, second) <= self.threshold

    def embed(self, images: Images) -> Tensor:
        """[images, dim], on the CPU. Only a few images are in memory at a time."""
        listed = _listed(images)
        device = next(iter(self.state_dict().values()), torch.empty(0)).device
        stream, embeddings, row = decoded(listed, self.preprocessing), torch.empty(0, 0), 0
        while batch := list(islice(stream, IMAGES_A_PASS)):
            padded = torch.from_numpy(np.stack(batch + batch[:1] * (IMAGES_A_PASS - len(batch))))
            embedded = embed_images(self.embedder, padded.contiguous().to(device))
            if row == 0:
                embeddings = torch.empty(len(listed), embedded.shape[1])
            embeddings[row : row + len(batch)] = embedded[: len(batch)]
            row += len(batch)
        return embeddings

    def compare(
        self,
        first: Images,
        second: Images,
        positive_share: float | None = None,
        false_accept_rate: float | None = None,
        against: Against = "ordinary",
    ) -> Comparison:
        """Two images, two lists pair by pair, or one image against a list. An image that recurs is embedded once."""
        threshold = self.threshold_for(positive_share, false_accept_rate, against)
        firsts, seconds = _listed(first), _listed(second)
        if len(firsts) != len(seconds) and 1 not in (len(firsts), len(seconds)):
            raise SuiteError(f"Cannot pair {len(firsts)} first images with {len(seconds)} second ones.")
        images = [*firsts, *seconds]
        keys = [os.fspath(image) if isinstance(image, str | os.PathLike) else id(image) for image in images]
        distinct = dict(zip(keys, images, strict=True))
        row = {key: number for number, key in enumerate(distinct)}
        sides = torch.tensor([row[key] for key in keys], dtype=torch.int64).split([len(firsts), len(seconds)])
        pairs = torch.stack(torch.broadcast_tensors(*sides), dim=1)
        distances = _distances(self.embed(list(distinct.values())), pairs)
        probabilities = torch.full_like(distances, torch.nan)
        if self.calibrations:
            probabilities = self.calibration(positive_share, against).probability(distances)
        return Comparison(distances, probabilities, distances <= threshold)

    def threshold_for(
        self, positive_share: float | None = None, false_accept_rate: float | None = None, against: Against = "ordinary"
    ) -> float:
        """The threshold at a false-accept rate, or else the one with the fewest errors at a share of positives."""
        if (positive_share, false_accept_rate, against) == (None, None, "ordinary"):
            return self.threshold
        calibration = self.calibration(positive_share, against)
        return calibration.even_odds() if false_accept_rate is None else calibration.threshold_at(false_accept_rate)

    def calibration(self, positive_share: float | None = None, against: Against = "ordinary") -> Calibration:
        if not self.calibrations:
            raise SuiteError("This model was saved without probabilities. Repeat its run with overwrite=true.")
        if against not in self.calibrations:
            raise SuiteError(
                f"This model has no threshold against {against} negatives. It gets one from a run of experiment=images "
                "with enough of them in data.hard_negatives or data.hard_pairs."
            )
        calibration = self.calibrations[against]
        return calibration if positive_share is None else calibration.assuming(positive_share)


@torch.no_grad()
def embed_images(embedder: nn.Module, images: Tensor, rows: Tensor | None = None) -> Tensor:
    """Embed stored uint8 images, or those `rows` of them, as the saved model does: in evaluation mode and float32."""
    was_training = embedder.training
    embedder.eval()
    with torch.autocast(images.device.type, enabled=False):
        step = max(1, PIXELS_A_PASS // images[0].numel())
        pieces = images.split(step) if rows is None else (images[piece] for piece in rows.split(step))
        embeddings = torch.cat([embedder(as_pixels(piece)) for piece in pieces])
    embedder.train(was_training)
    return embeddings


def score_pairs(embedder: nn.Module, images: Tensor, pairs: Tensor) -> Tensor:
    """Each pair's distance, embedding each image that occurs once."""
    used, rows = pairs.unique(return_inverse=True)
    return _distances(embed_images(embedder, images, used), rows)


def _distances(embeddings: Tensor, pairs: Tensor) -> Tensor:
    return torch.cat(
        [distance(embeddings[piece[:, 0]], embeddings[piece[:, 1]]) for piece in pairs.split(PAIRS_A_PASS)]
    )


def _listed(images: Any) -> list[AnyImage]:
    is_one = isinstance(images, str | bytes) or getattr(images, "ndim", None) in (0, 2, 3)
    return list(images) if isinstance(images, Iterable) and not is_one else [images]
