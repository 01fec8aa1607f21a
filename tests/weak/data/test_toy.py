import numpy as np
import pytest
import torch
from scipy.stats import kstest
from sklearn.metrics import roc_auc_score

from suite.weak.data.toy import Toy, background_cdf, signal_cdf
from suite.weak.report.toy_tables import PUBLISHED_CORRELATIONS


def test_the_toy_has_the_sizes_fractions_and_auc_that_the_report_quotes():
    split = Toy().split
    training, held_out = split.training, split.held_out
    assert [(len(side.labels), side.labels.sum()) for side in (training, held_out)] == [(90000, 18000), (10000, 2000)]
    assert split.edges.tolist() == list(range(2, 31))
    assert training.fractions[[15 - 2, 20 - 2]].tolist() == pytest.approx([0.6, 0.2], abs=0.03)
    assert roc_auc_score(training.labels, training.features.sum(dim=1)) == pytest.approx(0.991, abs=0.001)


def test_z_follows_a_peak_for_signal_and_one_over_z_for_background():
    signal, background = Toy().sides[0]
    assert kstest(signal.z, "norm", (15, 2.75)).pvalue > 0.01 and kstest(signal.z, signal_cdf).pvalue > 0.01
    assert kstest(background.z, "loguniform", (2, 30)).pvalue > 0.01
    assert kstest(background.z, background_cdf).pvalue > 0.01


@pytest.mark.parametrize(("share", "published"), PUBLISHED_CORRELATIONS.items())
def test_signal_correlations_over_five_seeds_match_table_one(share, published):
    correlations = [Toy(seed, signal_sorted=share).sides[0][0].correlation() for seed in range(5)]
    assert np.mean(correlations) == pytest.approx(published, abs=0.02)


def test_sorting_changes_nothing_but_which_event_of_a_class_has_which_z():
    plain = Toy(events=5000)
    for shares in [(share, 0) for share in PUBLISHED_CORRELATIONS] + [(0, 0.5), (1, 1)]:
        toy = Toy(0, *shares, events=5000)
        for side, plain_side in zip(toy.sides, plain.sides, strict=True):
            for sample, plain_sample, share in zip(side, plain_side, shares, strict=True):
                assert np.array_equal(sample.features, plain_sample.features)
                assert np.array_equal(np.sort(sample.z), np.sort(plain_sample.z))
                assert np.array_equal(sample.z, plain_sample.z) == (share == 0)
        assert torch.equal(toy.split.training.fractions, plain.split.training.fractions)


def test_full_sorting_makes_z_rise_with_x1_on_both_sides():
    for side in Toy(0, 1, 1, events=1000).sides:
        assert all((np.diff(sample.z[sample.features[:, 0].argsort()]) >= 0).all() for sample in side)


def test_tuning_sets_and_other_seeds_share_no_event_and_one_fingerprint():
    toys = [Toy(seed, events=500, tuning=tuning) for seed in (0, 1) for tuning in (False, True)]
    values = np.concatenate([sample.features[:, 0] for toy in toys for side in toy.sides for sample in side])
    assert len(np.unique(values)) == len(values) == 2000
    assert len({toy.fingerprint() for toy in toys}) == 1
