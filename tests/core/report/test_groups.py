import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from suite.core.report.grid import Strong
from suite.core.report.groups import distinguish, group_over_seeds
from suite.core.report.paired import paired_difference
from tests.records import make_record, over_seeds

ACCURACY = "test/accuracy"


def only_group(records):
    (group,) = group_over_seeds(records)
    return group


def test_a_cell_has_the_mean_the_sample_deviation_and_the_number_of_seeds():
    assert only_group(over_seeds("vervat", [0.70, 0.80, 0.90])).cell(ACCURACY) == "80.0 ± 10.0 (3)"


def test_one_seed_shows_no_spread_however_often_it_is_met():
    assert only_group([make_record(), make_record()]).cell(ACCURACY) == "80.0 (1)"


def test_runs_without_a_value_are_named():
    failed, unfinished = make_record(seed=1, status="failed"), make_record(seed=2, status="unfinished")
    scarce = make_record(seed=3, metrics={}, unavailable={ACCURACY: "not enough data"})
    assert only_group([make_record(), failed, unfinished]).cell(ACCURACY) == "80.0 (1), 1 failed, 1 unfinished"
    assert only_group([failed]).cell(ACCURACY) == "failed"
    assert only_group([scarce]).cell(ACCURACY) == "not enough data"
    assert only_group([make_record()]).cell("test/eer") == "not measured"
    swept = make_record(config={"axes": {"seed": ["0", "1", "2"]}})
    assert only_group([swept, make_record(seed=2, status="failed")]).cell("test/auc") == "90.0 (1), 1 failed, 1 missing"


@pytest.mark.parametrize(
    ("difference", "label"),
    [
        ({"changes": {"method.alpha": 0.3}}, "method.alpha=0.3"),
        ({"changes": {"data.fold": 1}}, "data.fold=1"),
        ({"fingerprint": "abcdef123456"}, "data abcdef"),
        ({"method_source": "abcdef123456"}, "source abcdef"),
    ],
)
def test_runs_that_differ_in_more_than_the_seed_stay_apart(difference, label):
    groups = group_over_seeds([make_record(seed=0), make_record(seed=1, **difference)])
    assert [len(group.records) for group in groups] == [1, 1]
    assert label in distinguish(groups)


@given(st.integers(0, 10**6), st.integers(2, 8))
def test_the_paired_interval_is_that_of_scipy(seed, count):
    rng = random.Random(seed)
    ours, theirs = ([rng.random() for _ in range(count)] for _ in range(2))
    groups = only_group(over_seeds("vervat", ours)), only_group(over_seeds("siamese", theirs))
    found, test = paired_difference(*groups, ACCURACY), ttest_rel(ours, theirs)
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(test.confidence_interval())
    assert found.clear == (test.pvalue < 0.05)


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        ([0.75, 0.86, 0.64], "+5.0 [+2.5, +7.5] (3) better"),
        ([0.65, 0.76, 0.54], "-5.0 [-7.5, -2.5] (3) worse"),
        ([0.80, 0.79, 0.66], "+5.0 [-8.8, +18.8] (3) unclear"),
        ([0.71, 0.81], "+1.0 [+1.0, +1.0] (2) unclear"),
        ([0.99], "+29.0 (1) no interval"),
    ],
)
def test_only_a_clear_difference_is_called_a_win_or_a_loss(ours, expected):
    control = only_group(over_seeds("siamese", [0.70, 0.80, 0.60]))
    cell = paired_difference(only_group(over_seeds("vervat", ours)), control, ACCURACY).cell()
    assert cell == expected
    assert isinstance(cell, Strong) == expected.endswith(("better", "worse"))


@pytest.mark.parametrize(
    "other", [{"seed": 1}, {"labeled": 40}, {"fingerprint": "other"}, {"changes": {"budget": "paper"}}]
)
def test_only_runs_of_the_same_seed_and_task_are_paired(other):
    control = only_group([make_record("siamese", **other)])
    assert paired_difference(only_group([make_record()]), control, ACCURACY) is None
