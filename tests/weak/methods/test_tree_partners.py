"""What the trees add to `robust_wsc`."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from sklearn.metrics import roc_auc_score

import suite
from suite.core.runs.record import RESULT, read_record
from suite.weak.data.events import bin_events
from suite.weak.methods import tree_partners
from suite.weak.methods.mixture import BinMixture
from suite.weak.onnx_export import onnx_model

STRIPED = ["data.label=label", "data.features=[tail,stripes,proxy]"]


@pytest.fixture(scope="module")
def striped(collisions):
    """The signal lies on every other stripe of one feature, and higher in the logarithm of another."""
    frame, rng = collisions(6000), np.random.default_rng(1)
    stripes = np.where(frame.label, 2 * rng.integers(4, size=len(frame)), rng.integers(8, size=len(frame)))
    return frame.assign(tail=np.exp(4 * frame.a), stripes=stripes + rng.random(len(frame)))


@pytest.fixture(scope="module")
def run(events_run, striped):
    return events_run(striped, *STRIPED).folder


def groups_of(features, labels, groups):
    edges = torch.arange(groups.max() + 2.0)
    return replace(bin_events(features, groups + 0.5, labels, torch.ones(len(labels)), edges), ordered=False)


def test_trees_find_the_stripes_and_ranks_open_up_the_tail(events_run, striped, run):
    both = read_record(run / RESULT).metrics["test/auc"]
    networks, plain = (
        read_record(events_run(striped, *STRIPED, "method.trees=false", *more).folder / RESULT).metrics["test/auc"]
        for more in ([], ["encoder.ranks=false"])
    )
    assert both > networks + 0.04 and networks > plain + 0.02


def test_the_onnx_graph_holds_the_trees_and_the_ranks(run, striped):
    model = suite.load(run)
    assert model.preparation.ranked == [0] and len(model.classifier.blend.forest.values)
    session = onnxruntime.InferenceSession(onnx_model(model).SerializeToString())
    events = striped[model.columns].assign(tail=striped["tail"].mask(striped.index % 50 == 0))[:500]
    outputs = session.run(None, {"events": events.to_numpy("float32")})
    np.testing.assert_allclose(np.transpose(outputs), model.predict(events), atol=1e-4)


def test_a_second_fit_weighs_its_own_trees(new_method, fitted, events_in):
    events = events_in((5, 40), (30, 10), (12, 12))
    method = fitted(new_method("robust_wsc", events), events, epochs=1)
    first = method.classifier.blend
    assert first is not None and fitted(method, events, epochs=1).classifier.blend is not first


def test_a_signal_of_half_a_percent_is_learnt_from_two_samples(new_method, fitted):
    torch.manual_seed(0)
    labels, features = torch.arange(24_000) % 200 == 1, torch.randn(24_000, 2)
    features[labels] = 0.25 * features[labels] + torch.tensor([1.8, -1.2])
    events = groups_of(features, labels, torch.arange(24_000) % 2)
    scores = fitted(new_method("robust_wsc", events), events, epochs=1).classifier(features).detach()
    assert (scores[labels] > scores[~labels].quantile(0.97)).float().mean() > 0.7


def test_groups_that_are_alike_in_one_feature_still_teach_the_other(new_method, fitted):
    torch.manual_seed(0)
    features = torch.randn(8000, 2)
    features = features[features[:, 0].argsort()]
    labels = torch.rand(8000) < (features @ torch.tensor([1.0, 2])).sigmoid()
    events = groups_of(features, labels, torch.arange(8000) // 16)
    scores = fitted(new_method("robust_wsc", events), events, epochs=1).classifier(features).detach()
    assert roc_auc_score(labels, scores) > roc_auc_score(labels, features @ torch.tensor([1.0, 2])) - 0.025


def test_of_a_large_table_the_trees_get_all_of_a_small_rich_sample_and_its_true_weight(monkeypatch):
    monkeypatch.setattr(tree_partners, "MOST_EVENTS", 2000)
    rich = torch.arange(20_000) < 200
    events = groups_of(torch.zeros(20_000, 2), rich & (torch.arange(20_000) % 2 == 0), rich.long())
    taken = tree_partners.TreePartners(events, BinMixture(events, torch.arange(2.0)), torch.zeros(2), 0).events
    assert len(taken.bins) <= 2000 and taken.bins.sum() == 200
    assert taken.bin_shares()[1] == pytest.approx(0.01, rel=0.1)
