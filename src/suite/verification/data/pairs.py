"""What a split consists of. The training side has no field that could carry a hidden label."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from suite.core.errors import SuiteError

FEWEST_UNLABELED = 100
UNLABELED = -1


def can_use_unlabeled(positive_share: float | None, unlabeled_pairs: int) -> bool:
    """Whether unlabelled pairs can set the threshold."""
    return positive_share is not None and unlabeled_pairs >= FEWEST_UNLABELED


def as_pixels(images: Tensor) -> Tensor:
    """From stored uint8 values to float32 in 0..1."""
    return images.to(torch.float32).div_(255)


@dataclass(frozen=True)
class Traits:
    """What a data set declares about its images."""

    mirror: bool = False  # a mirror image has the same identity
    ink: bool = False  # bright strokes on black
    unseen_identities: bool = True  # the model will meet identities that it was not trained on


@dataclass(frozen=True)
class TrainingSplit:
    """All that a method may know. Images and pairs are in random order."""

    images: Tensor  # uint8, [images, channels, height, width]
    labeled: Tensor  # [pairs, 2] rows of `images`
    same: Tensor  # bool, one for each labelled pair
    unlabeled: Tensor  # [pairs, 2]
    positive_share: float | None  # as declared for the unlabelled pairs
    traits: Traits = Traits()
    # The rows that label-free work is fitted on, if not all. Splits with the same pool share that work.
    pool: Tensor | None = None

    def to(self, device: torch.device) -> Self:
        tensors = {name: value.to(device) for name, value in vars(self).items() if isinstance(value, Tensor)}
        return replace(self, **tensors)  # type: ignore[arg-type]


@dataclass(frozen=True)
class LabeledPairs:
    """Pairs that no method trains on."""

    images: Tensor
    pairs: Tensor
    same: Tensor
    identities: Tensor  # [pairs, 2]
    names: np.ndarray | None = None  # [pairs, 2], where the images are a user's files


@dataclass(frozen=True)
class Split:
    training: TrainingSplit
    held_out: LabeledPairs | None  # part of the label budget, kept for the threshold if unlabelled pairs cannot set it
    evaluation: LabeledPairs  # the test pairs, or a validation fold; empty if a cross-validation stands in
    forgeries: LabeledPairs | None  # evaluation identities against skilled forgeries of them
    held_out_forgeries: LabeledPairs | None = None  # the same for the held-out identities, to set a threshold by
    assumed_share: float | None = None  # of positives in use, where the unlabelled pairs' share does not tell it

    def whole_budget(self) -> TrainingSplit:
        """The training side with the held-out pairs put back, for a method that holds pairs out by itself."""
        training, held_out = self.training, self.held_out
        if held_out is None:
            return training
        # Where data comes as pairs, a held-out image can be in an unlabelled pair too. It must not stand twice.
        wanted = {image.tobytes(): row for row, image in enumerate(held_out.images.numpy())}
        rows = torch.full((len(held_out.images),), -1)
        for row, image in enumerate(training.images.numpy()):
            if (own := wanted.get(image.tobytes())) is not None:
                rows[own] = row
        new = rows < 0
        rows[new] = len(training.images) + torch.arange(int(new.sum()))
        images = torch.cat([training.images, held_out.images[new]])
        # Both splits then share these pixels, which can take a gigabyte.
        training.images.data = images[: len(training.images)]
        return replace(
            training,
            images=images,
            labeled=torch.cat([training.labeled, rows[held_out.pairs]]),
            same=torch.cat([training.same, held_out.same]),
        )


@dataclass(frozen=True)
class Batch:
    """One step's pairs. Pixels are gathered on request, so a method pays only for what it uses."""

    images: Tensor  # uint8 is scaled to 0..1, and floats are taken as they are
    labeled: Tensor  # [pairs, 2]
    same: Tensor
    unlabeled: Tensor  # [pairs, 2]
    unlabeled_rows: Tensor | None = None  # where those lie in `TrainingSplit.unlabeled`, if they come from one

    @classmethod
    def of(cls, batch: Any) -> "Batch":
        """From a loader's `(first, second, same)`, where `same` is 1, 0, or -1 for an unlabelled pair."""
        if isinstance(batch, Batch):
            return batch
        if not isinstance(batch, list | tuple) or len(batch) not in (2, 3) or batch[0].shape != batch[1].shape:
            raise SuiteError("A batch should be (first, second, same), with first and second of one shape.")
        first, second, *marks = batch
        pairs = torch.arange(2 * len(first), device=first.device).view(2, -1).T
        same = marks[0].flatten().float().nan_to_num(UNLABELED) if marks else torch.full_like(pairs[:, 0], UNLABELED)
        known = same != UNLABELED
        if len(same) != len(pairs) or (known & (same != 0) & (same != 1)).any():
            raise SuiteError("`same` should hold one value a pair: 1, 0, or -1 where the pair has no label.")
        return cls(torch.cat([first, second]), pairs[known], same[known] == 1, pairs[~known])

    def labeled_images(self) -> Tensor:
        """[2 x pairs, channels, height, width], with the two images of a pair next to each other."""
        return self._pixels(self.labeled)

    def all_images(self) -> Tensor:
        """The labelled pairs' images, then the unlabelled pairs'."""
        return self._pixels(torch.cat([self.labeled, self.unlabeled]))

    def _pixels(self, pairs: Tensor) -> Tensor:
        images = self.images[pairs.flatten()]
        return as_pixels(images) if images.dtype == torch.uint8 else images
