import re

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from suite.core.errors import SuiteError
from suite.weak.networks import Classifier, ReplicaNetwork


def test_each_replica_computes_what_a_plain_network_with_its_weights_does_however_the_events_are_cut():
    network, inputs = ReplicaNetwork(30, 3, [50, 7], 2), torch.randn(1000, 3)
    outputs = network(inputs.T[None])
    plain = nn.Sequential(nn.Linear(3, 50), nn.ReLU(), nn.Linear(50, 7), nn.ReLU(), nn.Linear(7, 2))
    for replica in (0, 29):
        for ours, theirs in zip(network.layers, plain[::2], strict=True):
            theirs.load_state_dict({"weight": ours.weight[replica], "bias": ours.bias[replica, :, 0]})
        torch.testing.assert_close(outputs[replica].T, plain(inputs))


def test_replicas_start_from_different_weights():
    for layer in ReplicaNetwork(30, 2, [50], 1).layers:
        assert len(layer.weight.unique(dim=0)) == len(layer.bias.unique(dim=0)) == 30


def test_scaling_makes_units_irrelevant_and_survives_a_constant_feature():
    classifier, features = Classifier(["a", "b"], [50], 2), torch.stack([torch.randn(50), torch.zeros(50)], dim=1)
    scores = []
    for events in (features, 1000 * features + 64):
        classifier.fit_scaling(events)
        scores.append(classifier(events))
    torch.testing.assert_close(*scores)


def test_arrays_lists_frames_and_other_number_types_score_like_a_tensor():
    classifier, events = Classifier(["a", "b"], [50], 2), [[0, 1], [2, 3], [4, -5]]
    expected, backwards = classifier(torch.tensor(events).float()), np.array(events[::-1], dtype=float)[::-1]
    frame = pd.DataFrame(events, columns=["a", "b"]).assign(other="text")[["b", "other", "a"]]
    for given in (events, backwards, frame, frame.to_dict("list"), torch.tensor(events), torch.tensor(events).double()):
        assert torch.equal(classifier(given), expected)


@pytest.mark.parametrize(
    ("events", "given"),
    [
        (torch.tensor([[0.0], [2.4]]), "the shape [2, 1]"),
        ([0.0, 2.4], "the shape [2]"),
        (np.zeros((4, 3)), "the shape [4, 3]"),
        ([[0, 1], [2]], "no table of numbers"),
    ],
)
def test_other_columns_than_the_features_are_refused(events, given):
    classifier = Classifier(["a", "b"], [50], 2)
    message = f"takes [events, 2] with the columns ['a', 'b'], and was given {given}"
    for call in (classifier, classifier.scores, classifier.logits):
        with pytest.raises(SuiteError, match=re.escape(message)):
            call(events)
