"""Dividing a user's labels: held-out identities where there are many, and a cross-validation where there are few.

Identities are dealt into groups. A fit is scored on pairs inside some groups, and sees no image of those groups.
"""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from numpy.random import Generator

from suite.core.errors import SettingError, SuiteError
from suite.verification.data.partners import chained_pairs, components, pair_up
from suite.verification.data.protocol import FEWEST_LABELED, FOLDS, Protocol, alternating
from suite.verification.data.user.labels import Labels, distinct_pairs, no_pairs

FEWEST_IDENTITIES = 4
FEWEST_NEGATIVES = 4
# With less on a held-out side, the labels count as few.
ENOUGH_IDENTITIES, ENOUGH_PAIRS, ENOUGH_OF_A_KIND = 10, 200, 50
MOST_EVALUATED = 10_000
FEWEST_IN_POOL = 100
# Fits that cannot share their label-free work are slow, so there are fewer of them.
UNSHARED_FOLDS = 3
# Negative pairs can tie all identities together. Each fit then leaves out two of this many groups.
TANGLED_GROUPS = 4
# With a few dozen pairs, one deal in two can leave some fit with pairs of one kind only.
MOST_DEALS = 50


@dataclass(frozen=True)
class Side:
    """Pairs that a fit is scored on."""

    pairs: np.ndarray = field(default_factory=no_pairs)
    identities: np.ndarray = field(default_factory=no_pairs)  # equal for a positive pair
    hard: np.ndarray = field(default_factory=no_pairs)


@dataclass(frozen=True)
class FitPlan:
    training: Labels
    evaluation: Side
    held_out: Side | None = None  # for the threshold


@dataclass(frozen=True)
class Plan:
    final: FitPlan  # the saved model's; without evaluation pairs, the folds' results stand for it
    folds: list[FitPlan]
    labels: Labels  # all that the fits may use
    pool: np.ndarray | None  # the unlabelled images, if they are enough for all fits' label-free work


def make_plan(labels: Labels, test: Side | None, protocol: Protocol) -> Plan:
    """`test` is the user's own, and `labels` is without it already."""
    require_enough(labels)
    if test is None and (tested := _hold_out(labels, protocol.rng("test"))):
        labels, test = tested.training, tested.evaluation
    if protocol.fold is not None:
        validated = _hold_out(labels, protocol.rng("fold"), protocol.fold)
        labels, test = (validated.training, validated.evaluation) if validated else (labels, None)
    labels = _within_budget(labels, protocol)
    if test is not None and (held := _hold_out(labels, protocol.rng("held out"))):
        return Plan(FitPlan(held.training, test, held.evaluation), [], labels, None)
    pool = np.flatnonzero(labels.usable & (labels.identities < 0))
    shared = len(pool) >= max(FEWEST_IN_POOL, len(labels.labeled_images()))
    folds = _folds(labels, FOLDS if shared else UNSHARED_FOLDS, protocol.rng("fold"))
    return Plan(FitPlan(labels, test or Side()), folds, labels, pool if shared else None)


def training_pairs(labels: Labels, rng: Generator) -> np.ndarray:
    return chained_pairs(labels.labeled_images(), labels.identities, rng) if labels.pairs is None else labels.pairs


def require_enough(labels: Labels) -> None:
    matched = len(labels.matched_identities())
    if labels.pairs is None:
        if matched < FEWEST_IDENTITIES:
            raise SuiteError(
                f"Too few identities: {matched} subfolders of data.root hold two or more distinct training images, and "
                f"a run needs {FEWEST_IDENTITIES}. Give each identity a subfolder, or list known pairs in data.pairs."
            )
        return
    positives = int(labels.same(labels.pairs).sum())
    negatives = len(labels.pairs) - positives
    counts = f"{positives} positive and {negatives} negative distinct training pairs"
    if (positives == 0) != (negatives == 0):
        raise SuiteError(f"The labels are of one kind only: there are {counts}, and a run needs both kinds.")
    if len(labels.pairs) < FEWEST_LABELED or negatives < FEWEST_NEGATIVES:
        raise SuiteError(
            f"Too few labels: there are {counts}. A run needs {FEWEST_LABELED}, with {FEWEST_NEGATIVES} of each kind."
        )
    if matched < FEWEST_IDENTITIES:
        raise SuiteError(
            f"Too few identities: the positive training pairs show {matched}, and a run needs {FEWEST_IDENTITIES}."
        )


def _within_budget(labels: Labels, protocol: Protocol) -> Labels:
    if protocol.labeled == "all":
        return labels
    rng = protocol.rng("labeled")
    available = alternating(training_pairs(labels, rng), labels.identities, rng, trim=False)
    try:
        labels = replace(labels, pairs=available[: protocol.budget(len(available))[0]])
        require_enough(labels)
    except SuiteError as error:
        raise SettingError(str(error)) from error
    return labels


def _hold_out(labels: Labels, rng: Generator, group: int = 0) -> FitPlan | None:
    """A fifth of the identities, if that is enough to measure on."""
    if len(labels.matched_identities()) < FOLDS * ENOUGH_IDENTITIES:
        return None
    inside = _deal(labels, _units(labels, FOLDS)[0], FOLDS, rng) == group
    if labels.pairs is None:
        pairs = drawn_pairs(labels, inside, MOST_EVALUATED, rng)
    else:
        pairs = _at_share(labels, labels.pairs[inside[labels.pairs].all(axis=1)], rng)
    rarer = np.bincount(labels.same(pairs), minlength=2).min()
    enough = len(pairs) >= ENOUGH_PAIRS and rarer >= ENOUGH_OF_A_KIND
    return _fit(labels, inside, pairs, labels.hard) if enough else None


def _folds(labels: Labels, most: int, rng: Generator) -> list[FitPlan]:
    for _ in range(MOST_DEALS):
        folds = _dealt_folds(labels, most, rng)
        listed = [fold.training.pairs for fold in folds if fold.training.pairs is not None]
        if all(len(np.unique(labels.same(pairs))) == 2 for pairs in listed):
            return folds
    raise SuiteError(
        f"Too few identities to cross-validate: the labelled pairs show {len(labels.matched_identities())}, and "
        "leaving some out leaves pairs of one kind only. Label pairs of more identities."
    )


def _dealt_folds(labels: Labels, most: int, rng: Generator) -> list[FitPlan]:
    matched = len(labels.matched_identities())
    # A fold needs two identities for a negative pair, and three make its negatives less alike.
    count = min(most, max(matched // 3, min(matched // 2, 3)))
    units, tangled = _units(labels, count)
    left_out = list(combinations(range(TANGLED_GROUPS), 2)) if tangled else [(group,) for group in range(count)]
    groups = _deal(labels, units, TANGLED_GROUPS if tangled else count, rng)
    masks = [np.isin(groups, chosen) for chosen in left_out]
    if labels.pairs is None:
        pairs = [drawn_pairs(labels, inside, MOST_EVALUATED // count, rng) for inside in masks]
    else:
        pairs = [own[:MOST_EVALUATED] for own in _shared_out(rng.permutation(labels.pairs), masks, 2, rng)]
    hard = _shared_out(labels.hard, masks, 1, rng)
    return [_fit(labels, *parts) for parts in zip(masks, pairs, hard, strict=True) if len(parts[1])]


def _units(labels: Labels, groups: int) -> tuple[np.ndarray, bool]:
    """For each identity, the unit that is dealt as a whole, and whether some labelled pairs join two units."""
    own = np.arange(labels.identities.max() + 1)
    if labels.pairs is None:
        return own, False
    linked = labels.identities[labels.pairs]
    clusters = components(linked, len(own))
    largest = np.bincount(clusters[linked[:, 0]]).max()
    spread = len(np.unique(clusters[labels.matched_identities()])) >= groups
    return (clusters, False) if spread and largest <= len(linked) / groups else (own, True)


def _deal(labels: Labels, units: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """A group for each image, or -1. The units with a positive pair go round first, and so are spread evenly."""
    order = rng.permutation(units.max() + 1)
    rank = np.full(len(order), 2)
    rank[units[labels.identities[labels.labeled_images()]]] = 1
    rank[units[labels.matched_identities()]] = 0
    groups = np.empty(len(order), dtype=np.int64)
    groups[order[np.argsort(rank[order], kind="stable")]] = np.arange(len(order)) % count
    return np.where(labels.identities >= 0, groups[units[labels.identities]], -1)


def _shared_out(pairs: np.ndarray, masks: list[np.ndarray], columns: int, rng: Generator) -> list[np.ndarray]:
    """Each pair goes to one of the fits that leave out its first `columns` images."""
    fitting = np.stack([inside[pairs[:, :columns]].all(axis=1) for inside in masks])
    chosen = (fitting * (1 + rng.random(fitting.shape))).argmax(axis=0)
    return [pairs[chosen == number] for number in range(len(masks))]


def drawn_pairs(labels: Labels, inside: np.ndarray, most: int, rng: Generator) -> np.ndarray:
    """About two for each image, half of them positive."""
    images = np.flatnonzero(inside & labels.usable)
    drawn = distinct_pairs(np.concatenate([pair_up(images, labels.identities, rng) for _ in range(2)]))
    return alternating(drawn, labels.identities, rng, trim=True)[:most]


def _at_share(labels: Labels, pairs: np.ndarray, rng: Generator) -> np.ndarray:
    """A negative pair is lost when its identities fall apart, so the rest are thinned to the table's own share."""
    assert labels.pairs is not None
    pairs, share = rng.permutation(pairs), labels.same(labels.pairs).mean()
    same = labels.same(pairs)
    total = min(same.sum() / share, (~same).sum() / (1 - share), MOST_EVALUATED)
    return pairs[np.where(same, same.cumsum() <= round(total * share), (~same).cumsum() <= round(total * (1 - share)))]


def _fit(labels: Labels, inside: np.ndarray, pairs: np.ndarray, hard: np.ndarray) -> FitPlan:
    hard = hard[inside[hard[:, 0]]]
    training = labels.without(inside).without(hard.ravel())
    return FitPlan(training, Side(pairs, labels.identities[pairs], hard))
