import dataclasses
import hashlib

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from suite.core.errors import SuiteError
from suite.verification.data.batches import epoch_batches, steps_per_epoch
from suite.verification.data.pairs import TrainingSplit
from suite.verification.data.partners import pair_up
from suite.verification.data.protocol import Protocol, build_split, plan_from_identities, plan_listed_pairs

WRITERS = np.repeat(np.arange(132), 16)
seeds = st.integers(0, 10_000)
folds = st.none() | st.integers(0, 4)
shares = st.sampled_from([0.5, None])


def positive(pairs, identities):
    return identities[pairs[:, 0]] == identities[pairs[:, 1]]


def plan_writers(protocol, unseen=True):
    return plan_from_identities(np.arange(len(WRITERS)), WRITERS, 32 / 132, unseen, protocol)


def listed_pairs(people, first_person):
    """Images 3p, 3p + 1 and 3p + 2 are of person p. Negatives link people in twos."""
    person = first_person + np.arange(people)
    return np.r_[np.c_[3 * person, 3 * person + 1], np.c_[3 * person + 2, 3 * (person ^ 1)]]


@given(seeds, st.lists(st.integers(2, 9), min_size=2, max_size=30))
def test_pairing_gives_each_image_one_pair_inside_its_part_and_half_are_positive(seed, sizes):
    rng = np.random.default_rng(seed)
    identities = np.r_[rng.permutation(np.repeat(np.arange(len(sizes)), sizes)), [0, 1, 2]]
    part = np.arange(sum(sizes))
    pairs = pair_up(part, identities, rng)
    assert sorted(pairs[:, 0]) == list(part)
    assert np.isin(pairs, part).all() and (pairs[:, 0] != pairs[:, 1]).all()
    assert positive(pairs, identities).sum() == len(part) // 2


def test_the_graph_of_the_pairs_does_not_tell_their_labels():
    pairs = pair_up(np.arange(len(WRITERS)), WRITERS, np.random.default_rng(0))
    labels = positive(pairs, WRITERS)
    times_chosen, own_pair = np.bincount(pairs[:, 1], minlength=len(pairs)), np.argsort(pairs[:, 0])
    for clue in (*times_chosen[pairs.T], labels[own_pair[pairs[:, 1]]]):
        assert abs(np.corrcoef(clue, labels)[0, 1]) < 0.07


@given(seeds, seeds, st.integers(0, 4), st.booleans())
def test_tuning_on_any_seed_never_meets_the_test_images_of_another(tuning_seed, seed, fold, unseen):
    tuning = plan_writers(Protocol(tuning_seed, 160, fold, 0.5), unseen)
    test = plan_writers(Protocol(seed, 160, None, 0.5), unseen).evaluation
    assert not np.isin(np.concatenate(dataclasses.astuple(tuning)), test).any()


@given(seeds, st.integers(40, 1200), folds, shares, st.booleans())
def test_the_parts_of_a_split_share_nothing_and_keep_to_the_budget(seed, labeled, fold, share, unseen):
    plan = plan_writers(Protocol(seed, labeled, fold, share), unseen)
    parts = [np.unique(pairs) for pairs in dataclasses.astuple(plan)]
    assert len(np.unique(np.concatenate(parts))) == sum(map(len, parts))
    assert len(plan.labeled) + len(plan.held_out) == labeled
    assert (len(plan.held_out) > 0) == (share is None or len(plan.unlabeled) < 100)
    assert abs(2 * positive(plan.labeled, WRITERS).sum() - len(plan.labeled)) <= 2
    if unseen:
        assert not set(WRITERS[plan.evaluation].flat) & set(WRITERS[np.concatenate(parts[:3])])
        assert not set(WRITERS[plan.held_out].flat) & set(WRITERS[plan.labeled].flat)


@given(seeds, st.booleans())
def test_the_folds_divide_the_training_side_and_never_touch_the_test_side(seed, unseen):
    whole = plan_writers(Protocol(seed, 160, None, 0.5), unseen)
    plans = [plan_writers(Protocol(seed, 160, fold, 0.5), unseen) for fold in range(5)]
    validated = np.concatenate([plan.evaluation[:, 0] for plan in plans])
    assert sorted(validated) == sorted(np.r_[whole.labeled[:, 0], whole.unlabeled[:, 0]])
    assert not any(np.isin(np.concatenate(dataclasses.astuple(plan)), whole.evaluation).any() for plan in plans)


@given(seeds)
def test_budgets_share_their_test_pairs_and_nest_their_labelled_images(seed):
    few, many = (plan_writers(Protocol(seed, labeled, None, 0.5)) for labeled in (160, 640))
    assert np.array_equal(few.evaluation, many.evaluation)
    assert np.isin(few.labeled, many.labeled).all()
    assert (len(few.evaluation), len(few.labeled) + len(few.unlabeled)) == (512, 1600)


@given(seeds, st.sampled_from([20, 110, 400, "all"]), folds, shares)
def test_listed_pairs_are_split_in_balance_and_by_identity(seed, labeled, fold, share):
    people, training, test = np.arange(1200) // 3, listed_pairs(300, 0), listed_pairs(100, 300)
    plan = plan_listed_pairs(training, test, people, Protocol(seed, labeled, fold, share))
    budget = np.r_[plan.labeled, plan.held_out]
    assert labeled in ("all", len(budget))
    assert all(2 * positive(part, people).sum() == len(part) for part in (budget, plan.unlabeled, plan.evaluation))
    assert not set(people[plan.evaluation].flat) & set(people[np.r_[budget, plan.unlabeled]].flat)
    assert not set(people[plan.held_out].flat) & set(people[plan.labeled].flat)
    assert np.isin(plan.evaluation, test).any() == (fold is None)


def test_the_training_split_carries_no_hidden_label():
    protocol = Protocol(0, 160, None, 0.5)
    images = np.broadcast_to(WRITERS.astype(np.uint8)[:, None, None, None], (len(WRITERS), 1, 1, 1))
    split = build_split(plan_writers(protocol), {"images": images, "identities": WRITERS}, protocol)
    training = split.training
    assert set(vars(training)) == {"images", "labeled", "same", "unlabeled", "positive_share", "traits", "pool"}
    writers = training.images.flatten().numpy()
    assert np.array_equal(training.same, positive(training.labeled.numpy(), writers))
    assert not np.isin(writers, split.evaluation.images).any()
    # Neither a pair's place in the list nor its images' places tell its label.
    hidden = positive(training.unlabeled.numpy(), writers)
    for clue in (np.arange(len(hidden)), training.unlabeled.diff().abs().flatten()):
        assert abs(np.corrcoef(clue, hidden)[0, 1]) < 0.1


def test_a_seed_gives_the_split_that_the_committed_results_used():
    plan = plan_writers(Protocol(0, 160, None, 0.5))
    pairs = np.concatenate(dataclasses.astuple(plan)).astype("<i8")
    assert hashlib.sha256(pairs.tobytes()).hexdigest()[:12] == "2e1e84111d92"


@pytest.mark.parametrize("labeled", [-4, 0, 3, 1601])
def test_an_impossible_budget_is_refused_with_the_possible_range(labeled):
    with pytest.raises(SuiteError, match=r"1600 training pairs.*at least 16"):
        plan_writers(Protocol(0, labeled, None, 0.5))


@given(st.integers(1, 300), st.integers(0, 900), st.integers(2, 128))
def test_an_epoch_passes_over_every_pair_and_each_step_has_labels(labeled, unlabeled, batch_pairs):
    numbered = torch.arange(labeled + unlabeled)[:, None].expand(-1, 2)
    split = TrainingSplit(torch.zeros(1), numbered[:labeled], numbered[:labeled, 0] % 2 == 0, numbered[labeled:], 0.5)
    batches = list(epoch_batches(split, batch_pairs))
    assert len(batches) == steps_per_epoch(split, batch_pairs)
    assert sorted(torch.cat([batch.unlabeled[:, 0] for batch in batches]).tolist()) == numbered[labeled:, 0].tolist()
    assert torch.cat([batch.labeled[:, 0] for batch in batches]).unique().tolist() == list(range(labeled))
    for batch in batches:
        assert min(labeled, batch_pairs // 2) <= len(batch.labeled) <= batch_pairs
        assert torch.equal(batch.same, batch.labeled[:, 0] % 2 == 0)
        assert torch.equal(batch.unlabeled, split.unlabeled[batch.unlabeled_rows])
