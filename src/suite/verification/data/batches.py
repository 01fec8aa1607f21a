"""Cutting the training pairs into steps."""

import math
from collections.abc import Iterator

import torch

from suite.verification.data.pairs import Batch, TrainingSplit


def steps_per_epoch(split: TrainingSplit, batch_pairs: int) -> int:
    return math.ceil((len(split.labeled) + len(split.unlabeled)) / batch_pairs)


def epoch_batches(split: TrainingSplit, batch_pairs: int) -> Iterator[Batch]:
    """One pass over all pairs, with the labelled ones repeated until each step has half a batch of them.

    Plain shuffling would leave a step with 3 labelled pairs in 512 at the smallest budget.
    """
    steps, labeled_count = steps_per_epoch(split, batch_pairs), len(split.labeled)
    draws = max(labeled_count, steps * min(labeled_count, batch_pairs // 2))
    passes = [torch.randperm(labeled_count) for _ in range(math.ceil(draws / labeled_count))]
    # Drawn on the CPU, so that a seed gives the same batches on every device.
    labeled_rows = torch.cat(passes)[:draws].to(split.images.device)
    unlabeled_rows = torch.randperm(len(split.unlabeled)).to(split.images.device)
    for labeled, unlabeled in zip(labeled_rows.tensor_split(steps), unlabeled_rows.tensor_split(steps), strict=True):
        yield Batch(split.images, split.labeled[labeled], split.same[labeled], split.unlabeled[unlabeled], unlabeled)
