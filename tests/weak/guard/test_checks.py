from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from suite.weak.data.base import prepared
from suite.weak.data.events import bin_events
from suite.weak.evaluation.curves import roc_band
from suite.weak.guard.checks import implied_auc, predicted_fractions, sideband_sculpting, weighted_ranks
from suite.weak.guard.sidebands import has_peak, poor_bins
from suite.weak.guard.survey import Survey
from suite.weak.metrics import ScoredEvents

EDGES = torch.arange(100.0, 161, 5).double()


def binned(frame, *features):
    z, labels, weights = (torch.tensor(frame[name].to_numpy()) for name in ("mass", "label", "w"))
    return bin_events(torch.tensor(frame[list(features)].to_numpy()), z, labels > 0, weights, EDGES), z.float()


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 3)), min_size=1, max_size=20))
def test_a_weight_of_n_ranks_like_n_copies(rows):
    values, copies = np.array(rows).T
    expected = (rankdata(values.repeat(copies)) - 0.5)[copies.cumsum() - 1] / copies.sum()
    assert weighted_ranks(torch.tensor(values), torch.tensor(copies)).tolist() == pytest.approx(expected)


def test_the_fractions_imply_the_true_auc_and_are_predicted_within_their_errors(collisions):
    (training, _), (events, _) = (binned(collisions(20_000, seed=seed), "a") for seed in (0, 1))
    (value,), error = implied_auc(events.features.T, events)
    assert 0 < error < 0.01
    assert value == pytest.approx(
        roc_auc_score(events.labels, events.features, sample_weight=events.weights), abs=3 * error
    )
    found = predicted_fractions(events.features[:, 0].sigmoid(), events, training.features[:, 0].sigmoid(), training)
    assert 0.4 < ((found["predicted"] - events.fractions) / found["error"]).square().mean() < 2.5


@pytest.mark.parametrize(("score", "sculpted"), [("a", False), ("proxy", True)])
def test_sideband_sculpting_is_found_where_the_score_follows_z(collisions, score, sculpted):
    events, z = binned(collisions(), score)
    assert sideband_sculpting(events.features.T, events, z, poor_bins(events)).found == sculpted


def test_the_signal_in_the_poor_bins_is_not_taken_for_sculpting(collisions):
    frame = collisions(40_000).assign(label=lambda f: f.label | ((f.mass < 110) & (f.index % 11 == 0)))
    events, z = binned(frame.assign(a=frame.w + 5 * frame.label, w=1.0), "a")
    assert sideband_sculpting(events.features.T, events, z, poor_bins(events)).bits < 0.005


@pytest.mark.parametrize(
    ("fractions", "poor", "peaked"),
    [
        ([0, 0.05, 0.6, 0.2, 0], [0, 1, 4], True),
        ([0.2, 0.9, 0.3, 0, 0], [0, 3, 4], True),
        ([0.1, 0.2, 0.3, 0.4, 0.39], [0], False),
        ([0.3, 0.4, 0.3, 0.2, 0.1], [4], True),
    ],
)
def test_each_side_of_a_peak_has_its_poor_bins(events_in, fractions, poor, peaked):
    events = replace(events_in(*[(1, 1)] * 5), fractions=torch.tensor(fractions))
    assert poor_bins(events).nonzero()[:, 0].tolist() == poor and has_peak(events) == peaked


def test_carriers_of_z_are_named_and_lose_it_under_the_peak_too(collisions):
    frame = collisions(20_000).assign(width=lambda f: (f.w - 1.25) * (f.mass - 90), flag=lambda f: 1.0 * (f.proxy > 85))
    events, z = binned(frame.assign(w=1.0, copy=2 * frame.mass), "a", "proxy", "width", "flag", "copy", "b")
    survey = Survey(events, z)
    assert sorted(survey.carriers) == [1, 2, 3, 4]
    inputs = prepared(events, z, survey.preparation(True, None, EDGES[[0, -1]])).features
    assert inputs[:, 0].equal(events.features[:, 0]) and not inputs[:, 3:5].any()
    windows = [inputs[(z >= low) & (z < low + 10) & ~events.labels, 1:3] for low in (100, 120, 150)]
    assert max(window.mean(dim=0).abs().max() for window in windows) < 0.1
    for window in windows[1:]:
        torch.testing.assert_close(window.std(dim=0), windows[0].std(dim=0), atol=0.2, rtol=0)


def test_a_feature_whose_being_missing_carries_z_is_left_out_with_its_flag(collisions):
    events, z = binned(collisions().assign(third=lambda f: f.b.where(f.proxy > 80)), "a", "third")
    survey = Survey(events, z)
    assert list(survey.gap_carriers) == [1] and not survey.carriers
    assert not prepared(events, z, survey.preparation(True, None, EDGES[[0, -1]])).features[:, 1:].any()


def test_a_faint_signal_in_the_tail_of_a_feature_is_witnessed(collisions):
    frame = collisions(40_000, signal_share=0.004).assign(a=lambda f: f.a + 1.5 * f.label, w=1.0)
    assert Survey(*binned(frame, "a", "proxy")).witness.sigmas > 4


def test_a_tie_at_the_top_gives_a_straight_roc_curve_and_no_free_efficiency():
    labels = torch.tensor([True, False, True, False])
    band = roc_band([ScoredEvents(torch.tensor([1.0, 1, 0, 0]), labels, torch.ones(4), torch.zeros(4).long(), 1)])
    assert band["signal"][1] == pytest.approx(band["background"], abs=1e-4)
