import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suite.verification.data.batches import bounded_steps, sampled_batches
from suite.verification.data.pairs import Traits
from suite.verification.data.partners import chained_pairs, components
from suite.verification.data.protocol import Protocol
from suite.verification.data.user.labels import Labels, distinct_pairs
from suite.verification.data.user.plan import make_plan
from suite.verification.data.user.tensors import split_of

seeds = st.integers(0, 10_000)


def folders(sizes, unlabeled=0):
    identities = np.r_[np.repeat(np.arange(len(sizes)), sizes), np.full(unlabeled, -1)]
    return Labels(identities, np.ones(len(identities), dtype=bool))


def table(people, photos, count, seed):
    """Random pairs, half of them positive. With few photos they tie all people together."""
    rng = np.random.default_rng(seed)
    person = rng.integers(people, size=count)
    other = np.where(np.arange(count) % 2, person, rng.integers(people, size=count))
    pairs = distinct_pairs(np.c_[person, other] * photos + rng.integers(photos, size=(count, 2)))
    identities = components(pairs[pairs[:, 0] // photos == pairs[:, 1] // photos], people * photos)
    pairs = pairs[
        (pairs[:, 0] // photos != pairs[:, 1] // photos) | (identities[pairs[:, 0]] == identities[pairs[:, 1]])
    ]
    labelled = np.isin(np.arange(people * photos), pairs)
    return Labels(np.where(labelled, identities, -1), np.ones(people * photos, dtype=bool), pairs)


def splits(labels, seed, share=None, labeled="all"):
    """Each image's pixels are its number."""
    protocol, count = Protocol(seed, labeled, None, share), len(labels.identities)
    plan = make_plan(labels, None, protocol)
    images = np.arange(count).reshape(-1, 1, 1, 1)
    return plan, [
        split_of(fit, plan, images, np.arange(count), protocol, Traits()) for fit in (plan.final, *plan.folds)
    ]


def assert_sides_are_apart(labels, split):
    sides = [side.images.flatten().numpy() for side in (split.training, split.held_out, split.evaluation) if side]
    assert len(np.unique(np.concatenate(sides))) == sum(map(len, sides))
    identities = [set(labels.identities[images]) - {-1} for images in sides]
    assert len(set.union(*identities)) == sum(map(len, identities))
    training = split.training
    assert np.array_equal(training.same, labels.same(training.images.flatten()[training.labeled].numpy()))


@given(seeds, st.lists(st.integers(2, 8), min_size=4, max_size=90), st.integers(0, 3), st.sampled_from([0, 1, 600]))
def test_no_image_or_identity_of_a_folder_stands_on_two_sides(seed, sizes, singles, unlabeled):
    labels = folders(sizes + [1] * singles, unlabeled)
    _, (final, *folds) = splits(labels, seed)
    for split in (final, *folds):
        assert_sides_are_apart(labels, split)
        assert split.evaluation.same.sum() * 2 == len(split.evaluation.same)
    if not len(final.evaluation.pairs):
        assert len(final.training.images) == len(labels.identities)
        assert all(len(fold.evaluation.pairs) for fold in folds) and len(folds) >= 2


@given(seeds, st.sampled_from([(12, 4, 120), (125, 24, 80), (30, 6, 400)]))
def test_few_listed_pairs_are_each_scored_once_by_a_fit_that_saw_neither_identity(seed, shape):
    labels = table(*shape, seed)
    plan, (final, *folds) = splits(labels, seed)
    for fold in folds:
        assert_sides_are_apart(labels, fold)
    scored = np.concatenate([fit.evaluation.pairs for fit in plan.folds])
    assert sorted(scored.tolist()) == labels.pairs.tolist()
    assert len(final.training.labeled) == len(labels.pairs)


def test_many_listed_pairs_are_tested_at_their_own_share_of_positives():
    labels = table(400, 8, 16_000, seed=0)
    plan, (final,) = splits(labels, 0)
    assert_sides_are_apart(labels, final)
    assert labels.same(plan.final.evaluation.pairs).mean() == pytest.approx(labels.same(labels.pairs).mean(), abs=0.01)


def test_a_rare_kind_of_pair_is_cross_validated_and_not_tested_on_a_handful():
    first = np.arange(0, 200, 2)
    negatives = np.random.default_rng(0).integers(200, size=(15_000, 2))
    pairs = distinct_pairs(np.concatenate([np.c_[first, first + 1], negatives]))
    labels = Labels(np.arange(200) // 2, np.ones(200, dtype=bool), pairs)
    plan = make_plan(labels, None, Protocol(0, "all", None, None))
    assert sum(labels.same(fold.evaluation.pairs).sum() for fold in plan.folds) == 100


@pytest.mark.parametrize("seed", range(8))
def test_twenty_pairs_can_be_cross_validated_with_any_seed(seed):
    _, (_, *folds) = splits(folders([6] * 20), seed, labeled=20)
    assert sum(len(fold.evaluation.pairs) for fold in folds) == 20
    assert all(0 < fold.training.same.sum() < len(fold.training.same) for fold in folds)


def test_all_fits_share_a_large_pool_in_one_order():
    _, fits = splits(folders([5] * 10, unlabeled=120), seed=0)
    pools = {tuple(split.training.images.flatten()[split.training.pool].tolist()) for split in fits}
    assert len(pools) == 1 and sorted(pools.pop()) == list(range(50, 170))


def test_a_declared_share_never_applies_to_pairs_that_were_made_up():
    labels = folders([5] * 10, unlabeled=600)
    for share in (None, 0.5):
        training = splits(labels, 0, share)[1][0].training
        assert len(training.unlabeled) == 300 and training.positive_share is None
    listed = Labels(labels.identities, labels.usable, unknown=np.arange(50, 290).reshape(-1, 2))
    training = splits(listed, 0, 0.1)[1][0].training
    assert len(training.unlabeled) == 120 and training.positive_share == 0.1


def test_a_label_budget_bounds_the_training_and_keeps_the_test_pairs():
    labels = folders([12] * 70)
    (everything, _), (budgeted, fits) = (splits(labels, 0, labeled=labeled) for labeled in ("all", 60))
    assert np.array_equal(everything.final.evaluation.pairs, budgeted.final.evaluation.pairs)
    assert len(fits[0].training.labeled) == sum(len(fold.evaluation.pairs) for fold in fits[1:]) == 60


@given(seeds, st.lists(st.integers(1, 9), min_size=2, max_size=30))
def test_chained_pairs_connect_each_identity_and_are_half_positive(seed, sizes):
    labels = folders(sizes)
    pairs = chained_pairs(np.arange(sum(sizes)), labels.identities, np.random.default_rng(seed))
    assert np.array_equal(components(pairs[labels.same(pairs)], sum(sizes)), labels.identities)
    assert labels.same(pairs).sum() * 2 == len(pairs)


@pytest.mark.parametrize(("unlabeled", "steps"), [(0, 8), (100_000, 200)])
def test_an_epoch_is_neither_too_short_nor_too_long(unlabeled, steps):
    training = splits(folders([10] * 10, unlabeled), 0)[1][0].training
    batches = list(sampled_batches(training, 64, bounded_steps(training, 64)))
    assert [len(batch.labeled) + len(batch.unlabeled) for batch in batches] == [64] * steps
