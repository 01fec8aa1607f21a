import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from suite.weak.trees.blending import best_sum
from suite.weak.trees.boosting import Growth, boost
from suite.weak.trees.forest import Forest
from suite.weak.trees.likelihoods import CountLikelihood, MixtureLikelihood


def likelihoods(bins, weights, fractions):
    shares = np.bincount(bins, weights) / weights.sum()
    by_group = CountLikelihood(bins, weights, fractions, np.zeros(len(fractions)))
    return MixtureLikelihood.of(bins, weights, fractions, shares), by_group


def two_samples(count, separation, seed=0):
    """Inputs, of which only the first tells the classes apart, their truth, and the likelihood of their samples."""
    rng, fractions = np.random.default_rng(seed), np.array([0.1, 0.6])
    bins = rng.integers(2, size=count)
    labels = rng.random(count) < fractions[bins]
    inputs = (rng.normal(size=(3, count)) + np.outer([separation, 0, 0], labels)).astype(np.float32)
    return inputs, labels, likelihoods(bins, np.ones(count), fractions)[0]


@pytest.mark.parametrize("kind", [0, 1], ids=["mixture", "counts"])
def test_the_gradient_is_that_of_finite_differences(kind):
    rng = np.random.default_rng(0)
    likelihood = likelihoods(np.arange(24) % 3, rng.uniform(-0.3, 2, 24), np.array([0.1, 0.3, 0.8]))[kind]
    logits = rng.normal(size=24)
    above, below = ([likelihood.at(logits + step).terms.sum() for step in h * np.eye(24)] for h in (1e-4, -1e-4))
    assert likelihood.at(logits).gradient == pytest.approx(np.subtract(above, below) / 2e-4, abs=1e-5)


def test_an_events_information_is_the_variance_of_its_gradient_over_the_bins():
    likelihood, _ = likelihoods(np.arange(3), np.ones(3), np.array([0.1, 0.3, 0.8]))
    expansion = likelihood.at(np.full(3, 1.5))
    assert expansion.information == pytest.approx(np.exp(expansion.terms) / 3 @ expansion.gradient**2, rel=1e-4)


def test_a_stated_error_takes_away_a_groups_say():
    groups, fractions = np.arange(40) % 2, np.array([0.2, 0.2])
    gradient = CountLikelihood(groups, np.ones(40), fractions, np.array([0, 1])).at(np.zeros(40)).gradient
    assert gradient[0] < 100 * gradient[1] < 0


def test_the_forest_learns_the_class_and_its_held_out_logits_have_memorised_nothing():
    folds, noise = np.arange(3000) % 5, np.zeros(3, np.float32)
    inputs, labels, likelihood = two_samples(3000, 2)
    boosted = boost(inputs, noise, likelihood, folds, 5, Growth(), 0)
    logits = Forest.of(boosted.trees)(torch.from_numpy(inputs)).numpy()
    assert roc_auc_score(labels, logits) > roc_auc_score(labels, inputs[0]) - 0.015
    assert np.corrcoef(logits, boosted.held_out)[0, 1] > 0.95 and (boosted.usage.argmax(axis=1) == 0).all()

    inputs, _, likelihood = two_samples(3000, 0)
    boosted, rich = boost(inputs, noise, likelihood, folds, 5, Growth(), 0), likelihood.signal > 1
    seen = Forest.of(boosted.trees)(torch.from_numpy(inputs))
    assert roc_auc_score(rich, seen) > 0.6 > 0.53 > roc_auc_score(rich, boosted.held_out)


def test_the_best_sum_calibrates_the_true_logit_and_leaves_noise_out():
    inputs, labels, likelihood = two_samples(40_000, 2)
    constant, best = (best_sum(inputs[:parts].astype(float), likelihood) for parts in (0, 2))
    assert best.weights == pytest.approx([2, 0], abs=0.15) and best.log_likelihood > constant.log_likelihood + 1000
    assert expit(best.weights @ inputs[:2] + best.offset).mean() == pytest.approx(labels.mean(), abs=0.01)
