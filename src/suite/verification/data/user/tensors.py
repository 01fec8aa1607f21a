"""From one fit of a plan to the tensors that a method and its evaluation get."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator

from suite.verification.data.pairs import LabeledPairs, Split, TrainingSplit, Traits, can_use_unlabeled
from suite.verification.data.protocol import Protocol, own_images
from suite.verification.data.user.labels import Labels, no_pairs
from suite.verification.data.user.plan import MOST_EVALUATED, FitPlan, Plan, Side, training_pairs

# Pairs that go with a forgery or an evaluated image are no random sample, so losing more would change the share.
FEWEST_UNKNOWN_KEPT = 0.95


def split_of(
    fit: FitPlan, plan: Plan, images: np.ndarray, names: np.ndarray, protocol: Protocol, traits: Traits
) -> Split:
    rng = protocol.rng("order")

    def apart(pairs: np.ndarray, identities: np.ndarray) -> LabeledPairs:
        same = torch.from_numpy(identities[:, 0] == identities[:, 1])
        return LabeledPairs(*own_images(images, pairs, rng), same, torch.from_numpy(identities), names[pairs])

    def hard(side: Side | None) -> LabeledPairs | None:
        if side is None or not len(side.hard):
            return None
        pairs = rng.permutation(side.hard)[:MOST_EVALUATED]
        return apart(pairs, plan.labels.identities[pairs])

    held, listed = fit.held_out, plan.labels.pairs
    return Split(
        _training_split(fit.training, plan.pool, images, protocol, traits),
        held_out=None if held is None else apart(held.pairs, held.identities),
        evaluation=apart(fit.evaluation.pairs, fit.evaluation.identities),
        forgeries=hard(fit.evaluation),
        held_out_forgeries=hard(held),
        assumed_share=protocol.positive_share or (0.5 if listed is None else float(plan.labels.same(listed).mean())),
    )


def _training_split(
    labels: Labels, pool: np.ndarray | None, images: np.ndarray, protocol: Protocol, traits: Traits
) -> TrainingSplit:
    rng = protocol.rng("training pairs")
    labeled = rng.permutation(training_pairs(labels, rng))
    # A declared share holds for the user's own unknown pairs, and says nothing about pairs that are made up here.
    is_whole = len(labels.unknown) >= FEWEST_UNKNOWN_KEPT * labels.unknown_listed
    share = protocol.positive_share
    share = share if is_whole and can_use_unlabeled(share, len(labels.unknown)) else None
    loose = np.setdiff1d(np.flatnonzero(labels.usable), np.concatenate([labeled, labels.unknown]))
    made_up = _random_pairs(loose, rng) if share is None else no_pairs()
    unlabeled = rng.permutation(np.concatenate([labels.unknown, made_up]))
    # Shuffled, because files are sorted by identity. The pool has one order in all fits.
    used = rng.permutation(np.flatnonzero(labels.usable))
    position = torch.empty(len(images), dtype=torch.int64)
    position[used] = torch.arange(len(used))
    same = torch.from_numpy(labels.same(labeled))
    split = TrainingSplit(torch.from_numpy(images[used]), position[labeled], same, position[unlabeled], share, traits)
    return split if pool is None else replace(split, pool=position[protocol.rng("order").permutation(pool)])


def _random_pairs(images: np.ndarray, rng: Generator) -> np.ndarray:
    """Methods take unlabelled images two at a time."""
    return np.resize(rng.permutation(images), (-(-len(images) // 2), 2)) if len(images) > 1 else no_pairs()
