"""Finding the box in feature space that holds a window's clearest excess over its sidebands.

A rare signal hardly shows in any single feature, so thousands of random boxes in several are counted, once for all
windows, and the best few are improved one feature at a time. A set of events is a row of bits, which is cheap to count.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr

from suite.weak.search.flattening import LARGEST_SCORE, MISSING_SCORE
from suite.weak.search.windows import Window

# Where a box's sides may lie, as Gaussian scores, and the share of the events below each.
MARKS = np.r_[MISSING_SCORE, -LARGEST_SCORE, np.linspace(-2.75, 2.75, 23), LARGEST_SCORE]
SHARES, TOP = ndtr(MARKS), len(MARKS) - 1
LOWS, HIGHS = np.triu_indices(len(MARKS), 1)
# In log-likelihood, what it costs to restrict a feature.
RESTRICTION_COSTS = np.where((LOWS == 0) & (HIGHS == TOP), 0, 2).astype(np.float32)
# For each feature, within this range of their number: the boxes that are drawn, and those that are improved.
EFFORT_RANGE, RANDOM_BOXES, IMPROVED_BOXES, ROUNDS = (4, 12), 4000, 2, 2
# Of a random box: the most features that it restricts, and the range of its share of the events.
MOST_RESTRICTED, VOLUMES = 4, (0.003, 0.1)
WORDS_AT_ONCE = 200_000

Evidence = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class BoxFinder:
    """A box is [2, features]: for each feature, the numbers of its lower and of its upper mark."""

    def __init__(self, scores: np.ndarray, bins: np.ndarray, folds: np.ndarray, rng: np.random.Generator) -> None:
        """`scores` is [features, events]."""
        shape = int(folds.max()) + 1, int(bins.max()) + 1
        cells = np.ravel_multi_index((folds, bins), shape)
        sizes = np.bincount(cells, minlength=shape[0] * shape[1])
        # Each fold's part of each bin begins a word of 64 events.
        words = sizes // 64 + 1
        first_words = words.cumsum() - words
        steps = np.stack([np.searchsorted(MARKS[1:-1], row, side="right").astype(np.uint8) for row in scores])
        padded = np.full((len(steps), 64 * words.sum()), TOP, np.uint8)
        slots = np.arange(len(cells)) + np.repeat(64 * first_words - (sizes.cumsum() - sizes), sizes)
        padded[:, slots] = steps[:, cells.argsort(kind="stable")]
        # [features, marks, words]: the events below each mark.
        self.below = np.stack([np.packbits(padded < mark, axis=1).view(np.uint64) for mark in range(TOP + 1)], axis=1)
        self.word_folds, self.word_bins = np.unravel_index(np.repeat(np.arange(len(sizes)), words), shape)
        effort = int(np.clip(len(steps), *EFFORT_RANGE))
        self.boxes, self.improved = _random_boxes(effort * RANDOM_BOXES, steps, rng), effort * IMPROVED_BOXES
        batches = np.array_split(self.boxes, len(self.boxes) // max(1, WORDS_AT_ONCE // words.sum()))
        counts = np.concatenate([_counts(_inside(self.below, batch), first_words) for batch in batches])
        # Up to and including each fold: [folds, bins, boxes] and [folds, bins].
        self.box_counts = np.ascontiguousarray(counts.T).reshape(*shape, -1).cumsum(axis=0)
        self.totals = sizes.reshape(shape).cumsum(axis=0)

    def best_box(self, window: Window, folds: int) -> np.ndarray:
        """Judged on the first `folds` folds alone."""
        totals, counts = self.totals[folds - 1], self.box_counts[folds - 1]
        regions = window.regions(len(totals))
        evidence = _evidence(totals, regions)
        first_look = evidence(*(counts[region].sum(axis=0) for region in regions))
        boxes = self.boxes[np.argpartition(-first_look, self.improved)[: self.improved]]

        words = [np.flatnonzero((self.word_folds < folds) & np.isin(self.word_bins, region)) for region in regions]
        below, starts = self.below.take(np.concatenate(words), axis=2), np.cumsum([0, len(words[0]), len(words[1])])
        costs = np.zeros((len(boxes), len(below)))
        for feature in np.tile(np.arange(len(below)), ROUNDS):
            boxes[:, :, feature] = 0, TOP
            under = _counts(_inside(below, boxes)[:, None] & below[feature], starts).transpose(2, 0, 1)
            gains = evidence(*(under[:, :, HIGHS] - under[:, :, LOWS]))
            best = (gains - RESTRICTION_COSTS).argmax(axis=1)
            boxes[:, 0, feature], boxes[:, 1, feature] = LOWS[best], HIGHS[best]
            costs[:, feature] = RESTRICTION_COSTS[best]
        return boxes[(gains[np.arange(len(boxes)), best] - costs.sum(axis=1)).argmax()]


def _random_boxes(count: int, steps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each lies around an event, so that none is empty where features are correlated."""
    shape = count, len(steps)
    restricted = rng.integers(1, min(len(steps), MOST_RESTRICTED) + 1, (2, count, 1)).max(axis=0)
    centres = steps[:, rng.integers(steps.shape[1], size=count)].T.astype(int)
    least, most = np.log(VOLUMES)
    sides = np.exp(rng.uniform(least, most, (count, 1)) / restricted + rng.normal(0, 0.35, shape))
    middles = (SHARES[centres] + SHARES[centres + 1]) / 2
    lows = np.minimum(centres, np.searchsorted(SHARES, middles - sides / 2))
    highs = np.searchsorted(SHARES, middles + sides / 2).clip(centres + 1, TOP)
    free = rng.random(shape).argsort(axis=1) >= restricted
    return np.stack([np.where(free, 0, lows), np.where(free, TOP, highs)], axis=1)


def _inside(below: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """[boxes, words]"""
    bits = np.tile(below[0, TOP], (len(boxes), 1))
    lows, highs = boxes[:, 0], boxes[:, 1]
    for box, feature in np.argwhere(highs - lows < TOP).tolist():
        bits[box] &= below[feature, highs[box, feature]] ^ below[feature, lows[box, feature]]
    return bits


def _counts(bits: np.ndarray, first_words: np.ndarray) -> np.ndarray:
    return np.add.reduceat(np.bitwise_count(bits), first_words, axis=-1, dtype=np.int32).astype(np.float32)


def _evidence(totals: np.ndarray, regions: Sequence[np.ndarray]) -> Evidence:
    """From a box's counts in the three regions to the log-likelihood ratio of an excess (Li and Ma 1983).

    The sidebands are weighed so that a steady drift along z is no excess.
    """
    sizes = [totals[region].sum() + 1 for region in regions]
    lower, middle, upper = (np.average(region, weights=totals[region] + 1) for region in regions)
    lean = (upper - middle) / (upper - lower)
    effective = 1 / (lean**2 / sizes[0] + (1 - lean) ** 2 / sizes[2])
    share = float(sizes[1] / (sizes[1] + effective))
    lower_weight, upper_weight = float(effective * lean / sizes[0]), float(effective * (1 - lean) / sizes[2])

    def evidence(below: np.ndarray, inside: np.ndarray, above: np.ndarray) -> np.ndarray:
        # One imagined background event keeps the logarithms finite.
        on, off = inside + share, lower_weight * below + upper_weight * above + (1 - share)
        found = on / (on + off)
        return (found > share) * (on * np.log(found / share) + off * np.log((1 - found) / (1 - share)))

    return evidence
