"""Folds, adaptation and weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from suite.verification.fusion import combiner
from suite.verification.fusion.cross_fitting import CrossFitting, _rounds
from suite.verification.fusion.groups import FOLDS, folds_of, presumed_identities
from suite.verification.fusion.views import within_identity_scatter


def distances(separations, pairs, seed=0):
    same = np.arange(pairs) % 2 == 0
    return 8 + np.random.default_rng(seed).normal(size=(pairs, len(separations))) - np.outer(same, separations), same


@given(st.lists(st.integers(0, 30), min_size=1, max_size=200))
def test_a_group_lies_in_one_fold_and_folds_are_as_even_as_groups_allow(members):
    groups = torch.tensor(members)
    folds = folds_of(groups)
    assert all(len(folds[groups == group].unique()) == 1 for group in groups.unique())
    sizes = folds.bincount(minlength=FOLDS)
    assert sizes.max() - sizes.min() <= groups.bincount().max()


@given(st.integers(30, 80), st.integers(1, 1500))
def test_each_pair_is_scored_once_with_its_images_hidden_and_most_others_not(images, count):
    generator = torch.Generator().manual_seed(count)
    pairs, folds = torch.randint(images, (count, 2), generator=generator), torch.arange(images) % FOLDS
    rounds = list(_rounds(folds, pairs))
    assert (sum(members.int() for members, _ in rounds) == 1).all()
    assert all(hidden[pairs[members]].all() and hidden.sum() < images / 2 for members, hidden in rounds)


def test_presumed_identities_hold_look_alikes_and_labelled_positives_together():
    torch.manual_seed(0)
    identities = torch.arange(100).repeat(4)
    points = torch.randn(100, 32)[identities] + 0.1 * torch.randn(400, 32)
    groups = presumed_identities(points, torch.tensor([[0, 1]]))
    assert torch.equal(groups, groups[identities]) and groups[0] == groups[1]
    assert groups.bincount().max() <= 40


def test_chained_positives_share_one_mean():
    points = torch.randn(7, 3, generator=torch.Generator().manual_seed(0))
    expected = 2 * points[[0, 2, 5]].T.cov() + points[[3, 6]].T.cov()
    torch.testing.assert_close(
        within_identity_scatter(points, torch.tensor([[0, 2], [5, 2], [3, 6], [2, 0]])), expected
    )


@pytest.mark.parametrize("unseen", [False, True])
def test_false_positives_do_not_look_close_out_of_fold(unseen):
    torch.manual_seed(0)
    vectors = torch.nn.functional.normalize(torch.randn(240, 60))
    pairs = torch.arange(80).view(40, 2)
    described = {"products": vectors @ vectors.T, "sketch": vectors}
    fitting = CrossFitting(described, 240, pairs[:20], pairs, unseen, directions=60, self_training=False)
    seen, new = (found["fisher_adapted"] for found in (fitting.whole.squared_distances(pairs), fitting.out_of_fold()))
    assert seen[:20].mean() < seen[20:].mean() - 0.6
    assert new[:20].mean() == pytest.approx(new[20:].mean(), abs=0.25)


def test_the_fit_is_an_elastic_net_logistic_regression():
    squares, same = distances([2, 1, 1.5], 200)
    strength = combiner.RIDGE + combiner.LASSO
    peer = LogisticRegression(
        C=1 / strength, l1_ratio=combiner.LASSO / strength, solver="saga", tol=1e-8, max_iter=9999
    )
    features = 7 - squares
    np.testing.assert_allclose(
        combiner.rising_logistic_fit(features, same)[0], peer.fit(features, same).coef_[0], atol=1e-3
    )


def test_few_labels_pick_the_good_view_and_many_mix_independent_ones():
    few = np.mean([combiner.weigh(*distances([3, 0.5, 0, -3], 40, seed)) for seed in range(5)], axis=0)
    assert few[0] > 0.85 and few[3] == 0
    np.testing.assert_allclose(combiner.weigh(*distances([2, 1, 0, -2], 4000)), [2 / 3, 1 / 3, 0, 0], atol=0.04)


def test_useless_or_constant_views_still_give_weights():
    squares, same = distances([-2, 0], 40)
    squares[:, 1] = 1
    assert combiner.weigh(squares, same).tolist() == [0.5, 0.5]
