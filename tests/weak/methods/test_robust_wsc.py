from dataclasses import replace

import pytest
import torch
from sklearn.metrics import roc_auc_score

from suite.weak.data.batches import Batch, importance_sampler, take
from suite.weak.methods.cwola import rich_bins

MIXED = [(5, 40), (30, 10), (12, 12), (2, 25)]


def test_sampled_batches_give_the_weighted_mean_with_negative_weights_too(events_in):
    events = events_in(*MIXED, weighted=True)
    events = replace(events, weights=events.weights * torch.where(events.features[:, 0] < -0.5, -1, 1))
    torch.manual_seed(0)
    rows, weights = importance_sampler(events, torch.tensor([1.0, 5, 2, 1]))(100, 2000)
    expected = events.weights @ events.features[:, 0] / events.weights.sum()
    assert (events.features[rows, 0] * weights).sum(dim=1).mean() == pytest.approx(expected.item(), rel=0.02)


def test_soft_labels_come_to_each_bins_fraction_and_keep_the_order_of_the_scores(new_method, events_in):
    events = events_in(*MIXED, weighted=True)
    method, batch = new_method("robust_wsc", events, replicas=1), Batch(*take(events, torch.arange(len(events.bins))))
    for _ in range(60):
        (labels,) = method.soft_labels(events.features[None, :, 0], batch)
    for number, fraction in enumerate(events.fractions.tolist()):
        weights, values = events.weights[events.bins == number], labels[events.bins == number]
        assert weights @ values / weights.sum() == pytest.approx(fraction, abs=1e-3)
        assert values[events.features[events.bins == number, 0].argsort()].diff().min() >= 0


def test_cwola_uses_the_order_of_the_fractions_alone(new_method, fitted, events_in):
    events = events_in(*MIXED)
    assert rich_bins(events, 0.3).tolist() == [False, True, False, False]
    assert rich_bins(events, 0.5).tolist() == [False, True, True, False]
    first, second = (
        fitted(new_method("cwola", events), replace(events, fractions=fractions), 16).classifier(events.features)
        for fractions in (events.fractions, events.fractions**3)
    )
    assert first.equal(second) and roc_auc_score(events.labels, first.detach()) > 0.9


def test_negative_weights_cancel_events_in_every_methods_loss(new_method, fitted, events_in, method):
    """Without their signs, the two copies of the decoys would make the second feature point the wrong way."""
    events = events_in((10, 90), (80, 20), (40, 60))
    decoys = events.subset(events.labels.nonzero()[:, 0])
    decoy_features = decoys.features * torch.tensor([0.0, -3])
    parts = {
        "features": [events.features, decoy_features, decoy_features],
        "weights": [events.weights, decoys.weights, -decoys.weights],
        "bins": [events.bins, decoys.bins, decoys.bins],
        "labels": [events.labels, decoys.labels, decoys.labels],
    }
    mixed = replace(events, **{name: torch.cat(values) for name, values in parts.items()})
    torch.manual_seed(0)
    trained = new_method(method, mixed, learning_rate=0.03)
    trained.batch_size = 2048
    scores = fitted(trained, mixed, epochs=12).classifier(torch.cat([events.features, decoy_features])).detach()
    assert roc_auc_score(events.labels, scores[:300]) > 0.9
    assert scores[300:].mean() < scores[:300][events.labels].mean() / 2


@pytest.mark.parametrize(("background_sorted", "gap"), [(0, 0.001), (0.9, 0.007)])
def test_with_the_signal_sorted_it_stays_close_to_fsc(train, background_sorted, gap):
    run = [
        "data.signal_sorted=0.9",
        f"data.background_sorted={background_sorted}",
        "replicas=1",
        "trainer.max_epochs=10",
    ]
    fsc, robust = (train(f"experiment=toy_{name}", *run)[1].metrics for name in ("fsc", "robust_wsc"))
    assert robust["test/auc"] > fsc["test/auc"] - gap
    assert robust["test/sculpting_loose"] < max(0.02, fsc["test/sculpting_loose"] / 3)
