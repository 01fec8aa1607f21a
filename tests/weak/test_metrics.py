import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import accuracy_score, roc_auc_score, roc_curve

from suite.weak.metrics import FiguresOfMerit

BINS = 5


def sample(seed, count, levels):
    """Two replicas' logits. Few `levels` give many ties."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 3 == 0
    logits = np.round((rng.normal(size=(2, count)) + labels - 0.5) * levels) * 30 / levels
    return logits, labels, rng.uniform(0.1, 3, count), rng.integers(BINS, size=count)


def figures(*arrays, pieces=1):
    metric = FiguresOfMerit(BINS)
    for piece in zip(*(torch.as_tensor(array).tensor_split(pieces, dim=-1) for array in arrays), strict=True):
        metric.update(*piece)
    return {name: values.numpy() for name, values in metric.compute().items()}


def naive(logits, labels, weights, bins):
    background, signal, cuts = roc_curve(labels, logits, sample_weight=weights, drop_intermediate=False)
    half = np.argmax(signal >= 0.5)
    resolved = np.maximum(background, (weights[~labels] ** 2).sum() / weights[~labels].sum() ** 2)

    def sculpting(cut):
        passing, failing = (
            np.bincount(bins[~labels & side], weights[~labels & side], BINS) for side in (logits >= cut, logits < cut)
        )
        return jensenshannon(passing, failing, base=2) ** 2 if passing.any() and failing.any() else np.nan

    return {
        "accuracy": accuracy_score(labels, logits > 0, sample_weight=weights),
        "auc": roc_auc_score(labels, logits, sample_weight=weights),
        "rejection": 1 / resolved[half],
        "significance_improvement": max(signal / np.sqrt(resolved)),
        "sculpting": sculpting(cuts[half]),
        "sculpting_loose": sculpting(cuts[np.argmax(background >= 0.1)]),
        "background_passing": (~labels & (logits >= cuts[half])).sum(),
    }


@given(st.integers(0, 1000), st.integers(3, 300), st.sampled_from([1, 3, 1000]), st.integers(1, 3))
@example(0, 3000, 1000, 3)
def test_weighted_figures_agree_with_scikit_learn_and_scipy_in_any_number_of_updates(seed, count, levels, pieces):
    logits, *truth = sample(seed, count, levels)
    found = figures(logits, *truth, pieces=pieces)
    for replica, row in enumerate(logits):
        ours = {name: values[replica] for name, values in found.items() if not name.endswith("_noise")}
        assert ours == pytest.approx(naive(row, *truth), abs=1e-7, nan_ok=True)


def test_an_event_and_its_copy_with_the_opposite_weight_cancel():
    logits, labels, weights, bins = sample(0, 400, 1000)
    copies = (logits[:, 300:], labels[300:], -weights[300:], bins[300:])
    cancelled = figures(*map(np.hstack, zip((logits, labels, weights, bins), copies, strict=True)))
    without = figures(logits[:, :300], labels[:300], weights[:300], bins[:300])
    for name in ("accuracy", "auc", "rejection", "sculpting", "sculpting_loose"):
        assert cancelled[name] == pytest.approx(without[name])


def test_a_perfect_classifier_has_a_finite_rejection_and_no_sculpting_to_measure():
    _, labels, _, bins = sample(0, 300, 1)
    found = figures(2.0 * labels[None] - 1, labels, np.ones(300), bins)
    assert (found["auc"], found["rejection"]) == (pytest.approx(1), pytest.approx(200))
    assert np.isnan(found["sculpting"])


def test_a_score_that_is_z_itself_sculpts_by_one_bit():
    _, labels, weights, bins = sample(0, 300, 1)
    assert figures(bins[None] * 1.0, labels, weights, bins)["sculpting"] == pytest.approx(1)
