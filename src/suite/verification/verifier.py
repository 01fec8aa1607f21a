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
from suite.verification.io.blank import is_blank
from suite.verification.io.decoding import Preprocessing, decoded, read_images
from suite.verification.io.opening import MOST_CHANNELS, AnyImage, is_one_image
from suite.verification.losses import distance
from suite.verification.outside.subject import Subject

PIXELS_A_PASS = 1 << 20
PAIRS_A_PASS = 1 << 12
# PyTorch picks its kernels by the batch's size, so new images always go through in batches of one size.
IMAGES_A_PASS = 16

Images = AnyImage | Iterable[AnyImage]
Against = Literal["ordinary", "hard"]


class Scores(NamedTuple):
    distance: Tensor
    probability: Tensor  # NaN for a pair that is outside, and for a model that was saved without a calibration
    same: Tensor


class Comparison(Scores):
    """One value a pair in each field. It unpacks into the three scores."""

    outside: Tensor  # whether either image is blank or unlike the training images


class Verifier(Portable):
    """An embedding with its preprocessing, threshold and probabilities, and the subject that they hold for."""

    def __init__(
        self,
        embedder: Portable,
        preprocessing: dict[str, Any],
        threshold: float,
        calibrations: dict[Against, dict[str, Any]] | None = None,
        subject: Subject | None = None,
    ) -> None:
        super().__init__(
            embedder=embedder,
            preprocessing=preprocessing,
            threshold=threshold,
            calibrations=calibrations,
            subject=subject,
        )
        self.embedder = embedder
        self.subject = subject
        self.preprocessing = Preprocessing(**preprocessing)
        self.threshold = threshold
        self.calibrations = {against: Calibration(**values) for against, values in (calibrations or {}).items()}

    @property
    def positive_share(self) -> float:
        """The share of matches among all pairs that the probabilities assume."""
        return self.calibration().positive_share

    def preprocess(self, *images: Images) -> Tensor:
        """[images, channels, height, width] in 0..1, as `forward` and `same` take them."""
        listed = [image for given in images for image in self._listed(given)]
        return as_pixels(torch.from_numpy(read_images(listed, self.preprocessing)))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Each pair's distance."""
        return distance(self.embedder(first), self.embedder(second))

    def same(self, first: Tensor, second: Tensor) -> Tensor:
        return (self(first, second) <= self.threshold) & ~self.is_outside(first) & ~self.is_outside(second)

    @torch.no_grad()
    def is_outside(self, images: Tensor) -> Tensor:
        """Whether each of the preprocessed images is blank or unlike the training images."""
        stored = (images * 255).round().to(torch.uint8).cpu().numpy()
        blank = torch.tensor([is_blank(image) for image in stored], dtype=torch.bool, device=images.device)
        with torch.autocast(images.device.type, enabled=False):
            return blank if self.subject is None else blank | self.subject(images)

    def embed(self, images: Images) -> Tensor:
        """[images, dim], on the CPU. Only a few images are in memory at a time."""
        return self.examine(images)[0]

    def examine(self, images: Images) -> tuple[Tensor, Tensor]:
        """The embeddings, and whether each image is outside."""
        listed = self._listed(images)
        outside = torch.empty(len(listed), dtype=torch.bool)
        device = next(iter(self.state_dict().values()), torch.empty(0)).device
        stream, embeddings, row = decoded(listed, self.preprocessing), torch.empty(0, 0), 0
        while batch := list(islice(stream, IMAGES_A_PASS)):
            padded = torch.from_numpy(np.stack(batch + batch[:1] * (IMAGES_A_PASS - len(batch)))).contiguous()
            embedded = embed_images(self.embedder, padded := padded.to(device))
            if row == 0:
                embeddings = torch.empty(len(listed), embedded.shape[1])
            embeddings[row : row + len(batch)] = embedded[: len(batch)]
            outside[row : row + len(batch)] = self.is_outside(as_pixels(padded))[: len(batch)]
            row += len(batch)
        return embeddings, outside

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
        firsts, seconds = self._listed(first), self._listed(second)
        if len(firsts) != len(seconds) and 1 not in (len(firsts), len(seconds)):
            raise SuiteError(f"Cannot pair {len(firsts)} first images with {len(seconds)} second ones.")
        images = [*firsts, *seconds]
        keys = [os.fspath(image) if isinstance(image, str | os.PathLike) else id(image) for image in images]
        distinct = dict(zip(keys, images, strict=True))
        row = {key: number for number, key in enumerate(distinct)}
        sides = torch.tensor([row[key] for key in keys], dtype=torch.int64).split([len(firsts), len(seconds)])
        pairs = torch.stack(torch.broadcast_tensors(*sides), dim=1)
        embeddings, is_outside = self.examine(list(distinct.values()))
        distances, outside = _distances(embeddings, pairs), is_outside[pairs].any(dim=1)
        probabilities = torch.full_like(distances, torch.nan)
        if self.calibrations:
            probabilities = self.calibration(positive_share, against).probability(distances)
        same = (distances <= threshold) & ~outside
        comparison = Comparison(distances, probabilities.masked_fill(outside, torch.nan), same)
        comparison.outside = outside
        return comparison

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

    def _listed(self, images: Any) -> list[AnyImage]:
        if not is_one_image(images):
            return list(images)
        shape = list(getattr(images, "shape", ()))
        if len(shape) == 3 and shape[0] == 3 and shape[2] > MOST_CHANNELS and not self.preprocessing.colour:
            raise SuiteError(
                f"An array of shape {shape} may be three grey images or one in colour. "
                "Pass list(array) for three, or [array] for one."
            )
        return [images]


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
