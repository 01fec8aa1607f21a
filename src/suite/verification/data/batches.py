"""Cutting the training pairs into steps."""

import math
from collections.abc import Iterator

import torch

from suite.core.data import Epochs
from suite.verification.data.pairs import Batch, LabeledPairs, TrainingSplit, as_pixels

FEWEST_STEPS, MOST_STEPS = 8, 200
SCORED_PAIRS_A_STEP = 128


def steps_per_epoch(split: TrainingSplit, batch_pairs: int) -> int:
    return math.ceil((len(split.labeled) + len(split.unlabeled)) / batch_pairs)


def epoch_batches(split: TrainingSplit, batch_pairs: int) -> Iterator[Batch]:
    """One pass over all pairs, with the labelled ones repeated until each step has half a batch of them.

    Plain shuffling would leave a step with 3 labelled pairs in 512 at the smallest budget.
    """
    steps, labeled_count = steps_per_epoch(split, batch_pairs), len(split.labeled)
    draws = max(labeled_count, steps * min(labeled_count, batch_pairs // 2))
    return _batches(split, steps, draws, len(split.unlabeled))


def bounded_steps(split: TrainingSplit, batch_pairs: int) -> int:
    """For data of any size: a hundred images still get enough steps, and a hundred thousand not too many."""
    return min(max(steps_per_epoch(split, batch_pairs), FEWEST_STEPS), MOST_STEPS)


def sampled_batches(split: TrainingSplit, batch_pairs: int, steps: int) -> Iterator[Batch]:
    """`steps` batches of random pairs, half of them unlabelled as far as there are any."""
    unlabeled = min(len(split.unlabeled), batch_pairs // 2)
    return _batches(split, steps, steps * min(len(split.labeled), batch_pairs - unlabeled), steps * unlabeled)


def scored_batches(side: LabeledPairs) -> Epochs:
    """`(first, second, same)` in the side's order."""
    steps = list(zip(side.pairs.split(SCORED_PAIRS_A_STEP), side.same.split(SCORED_PAIRS_A_STEP), strict=True))
    return Epochs(lambda: ((*as_pixels(side.images[pairs.T]), same) for pairs, same in steps), len(steps))


def _batches(split: TrainingSplit, steps: int, labeled_draws: int, unlabeled_draws: int) -> Iterator[Batch]:
    labeled_rows = _draw(len(split.labeled), labeled_draws).to(split.images.device)
    unlabeled_rows = _draw(len(split.unlabeled), unlabeled_draws).to(split.images.device)
    for labeled, unlabeled in zip(labeled_rows.tensor_split(steps), unlabeled_rows.tensor_split(steps), strict=True):
        yield Batch(split.images, split.labeled[labeled], split.same[labeled], split.unlabeled[unlabeled], unlabeled)


def _draw(count: int, draws: int) -> torch.Tensor:
    """Shuffled passes over `count` rows. Drawn on the CPU, so that a seed gives the same batches on every device."""
    return torch.cat([torch.randperm(count) for _ in range(math.ceil(draws / count) if count else 1)])[:draws]
