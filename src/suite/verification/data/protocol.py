"""The protocol: which pairs are labelled, unlabelled, held out for the threshold, and evaluated.

Each step has its own random stream, so the test pairs are the same at every label budget, and a smaller
budget's labelled part lies inside a larger one's.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.random import Generator

from suite.core.errors import SettingError, SuiteError
from suite.verification.data.pairs import LabeledPairs, Split, TrainingSplit, Traits, can_use_unlabeled
from suite.verification.data.partners import components, in_couples, pair_up

FOLDS = 5
FEWEST_LABELED = 16
MOST_HELD_OUT = 240
STREAMS = ("test", "fold", "labeled", "held out", "training pairs", "evaluation pairs", "forgeries", "order")


@dataclass(frozen=True)
class Protocol:
    seed: int
    labeled: int | Literal["all"]
    fold: int | None  # evaluate on this fold of the training side, and leave the test side untouched
    positive_share: float | None
    always_holds_out: bool = False

    def rng(self, stream: str) -> Generator:
        # With a test side for each seed, tuning on one seed's training side would see the others' test images.
        return np.random.default_rng([0 if stream == "test" else self.seed, STREAMS.index(stream)])

    def budget(self, available: int) -> tuple[int, int]:
        """How many pairs are labelled, and about how many of those are held out of training."""
        count = available if self.labeled == "all" else self.labeled
        if not FEWEST_LABELED <= count <= available:
            outside = "" if self.fold is None else f" outside validation fold {self.fold}"
            raise SettingError(
                f"data.labeled={self.labeled} is impossible: there are {available} training pairs{outside}, "
                f"and a run needs at least {FEWEST_LABELED} labelled ones."
            )
        needs_held_out = self.always_holds_out or not can_use_unlabeled(self.positive_share, available - count)
        return count, min(count // 4, MOST_HELD_OUT) if needs_held_out else 0


@dataclass(frozen=True)
class PairPlan:
    """Each field is [pairs, 2] of image numbers."""

    labeled: np.ndarray
    unlabeled: np.ndarray
    held_out: np.ndarray
    evaluation: np.ndarray


def plan_listed_pairs(training: np.ndarray, test: np.ndarray, identities: np.ndarray, protocol: Protocol) -> PairPlan:
    """For data that comes as pairs, whose test identities are unseen."""
    if protocol.fold is not None:
        in_fold = _fold_of(_identity_groups(training, identities), protocol.rng("fold")) == protocol.fold
        # Both sides are trimmed to half positives, which keeps the declared share true.
        training, test = (
            alternating(training[side], identities, protocol.rng("fold"), trim=True) for side in (~in_fold, in_fold)
        )
    count, held_count = protocol.budget(len(training))
    ordered = alternating(training, identities, protocol.rng("labeled"), trim=False)
    labeled, unlabeled = ordered[:count], ordered[count:]
    held = _whole_groups(_identity_groups(labeled, identities), held_count, protocol.rng("held out"))
    return PairPlan(labeled[~held], unlabeled, labeled[held], test)


def plan_from_identities(
    images: np.ndarray, identities: np.ndarray, test_share: float, unseen: bool, protocol: Protocol
) -> PairPlan:
    """For data that comes as single images. With `unseen`, sides are divided by identity and not by image."""
    groups = identities if unseen else np.arange(len(identities))
    names = protocol.rng("test").permutation(np.unique(groups[images]))
    in_test = np.isin(groups[images], names[: round(test_share * len(names))])
    training, evaluation = images[~in_test], images[in_test]
    if protocol.fold is not None:
        in_fold = _fold_of(groups[training], protocol.rng("fold")) == protocol.fold
        training, evaluation = training[~in_fold], training[in_fold]
    if len(evaluation) == 0:
        raise SuiteError(f"{len(names)} identities or images are too few to set some aside for evaluation.")

    count, held_count = protocol.budget(len(training))
    ordered = in_couples(training, identities, protocol.rng("labeled"))
    labeled, unlabeled = ordered[:count], ordered[count:]
    held = _whole_groups(identities[labeled] if unseen else np.arange(count) // 2, held_count, protocol.rng("held out"))
    if len(np.unique(identities[unlabeled])) < 2:
        unlabeled = unlabeled[:0]
    rng = protocol.rng("training pairs")
    return PairPlan(
        labeled=pair_up(labeled[~held], identities, rng),
        unlabeled=pair_up(unlabeled, identities, rng),
        held_out=pair_up(labeled[held], identities, rng),
        evaluation=pair_up(evaluation, identities, protocol.rng("evaluation pairs")),
    )


def build_split(plan: PairPlan, arrays: dict[str, np.ndarray], protocol: Protocol, traits: Traits = Traits()) -> Split:  # noqa: B008
    """Give each side its own images, so that nothing of the others can be reached from it."""
    images, identities = arrays["images"], arrays["identities"]
    rng = protocol.rng("order")
    labeled, unlabeled = rng.permutation(plan.labeled), rng.permutation(plan.unlabeled)
    pixels, renumbered = own_images(images, np.concatenate([labeled, unlabeled]), rng)
    same = torch.from_numpy(_is_positive(labeled, identities))
    if same.all() or not same.any():
        raise SuiteError("The labelled training pairs are all of one kind. Raise data.labeled.")
    training = TrainingSplit(
        pixels, renumbered[: len(labeled)], same, renumbered[len(labeled) :], protocol.positive_share, traits
    )

    def apart(pairs: np.ndarray, genuine: bool = True) -> LabeledPairs:
        same = torch.from_numpy(_is_positive(pairs, identities) & genuine)
        return LabeledPairs(*own_images(images, pairs, rng), same, torch.from_numpy(identities[pairs]))

    forged = _forgery_pairs(plan.evaluation, arrays, protocol.rng("forgeries"))
    return Split(
        training,
        held_out=apart(plan.held_out) if len(plan.held_out) else None,
        evaluation=apart(plan.evaluation),
        forgeries=apart(forged, genuine=False) if len(forged) else None,
    )


def _forgery_pairs(evaluation: np.ndarray, arrays: dict[str, np.ndarray], rng: Generator) -> np.ndarray:
    """Each forgery of an evaluated identity, beside a random genuine image of that identity."""
    identities, genuine = arrays["identities"], np.unique(evaluation)
    forgeries = np.flatnonzero(arrays.get("forged", False) & np.isin(identities, identities[genuine]))
    pairs = [(rng.choice(genuine[identities[genuine] == identities[image]]), image) for image in forgeries]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def own_images(images: np.ndarray, pairs: np.ndarray, rng: Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """Shuffled, because files are sorted by identity and their order would give labels away."""
    used = rng.permutation(np.unique(pairs))
    position = np.empty(len(images), dtype=np.int64)
    position[used] = np.arange(len(used))
    return torch.from_numpy(images[used]), torch.from_numpy(position[pairs])


def _is_positive(pairs: np.ndarray, identities: np.ndarray) -> np.ndarray:
    return identities[pairs[:, 0]] == identities[pairs[:, 1]]


def alternating(pairs: np.ndarray, identities: np.ndarray, rng: Generator, trim: bool) -> np.ndarray:
    """A random order in which positives and negatives take turns, so that every prefix is balanced."""
    pairs = rng.permutation(pairs)
    positive = _is_positive(pairs, identities)
    turn = np.where(positive, np.cumsum(positive), np.cumsum(~positive))
    ordered = pairs[np.argsort(turn, kind="stable")]
    return ordered[: 2 * min(positive.sum(), (~positive).sum())] if trim else ordered


def _identity_groups(pairs: np.ndarray, identities: np.ndarray) -> np.ndarray:
    """A group for each pair, such that no identity is in two groups."""
    return components(identities[pairs], identities.max() + 1)[identities[pairs[:, 0]]]


def _shuffled_ends(groups: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Put the groups in a random row. For each member: its group's place, and the members up to that group's end."""
    _, inverse, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    place = np.argsort(order)[inverse]
    return place, np.cumsum(sizes[order])[place]


def _fold_of(groups: np.ndarray, rng: Generator) -> np.ndarray:
    _, ends = _shuffled_ends(groups, rng)
    return (ends - 1) * FOLDS // len(groups)


def _whole_groups(groups: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """A mask of random whole groups with about `count` members: two groups at least, unless `count` is 0."""
    place, ends = _shuffled_ends(groups, rng)
    return ((ends <= count) | (place < 2)) & (count > 0)
