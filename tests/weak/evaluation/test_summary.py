import torch

from suite.weak.evaluation.summary import truth_lines

FACTS = {"uses_labels": True, "training_events": 900, "held_out_events": 100, "held_out_background": 80}


def lines(auc=(0.9, 0.9, 0.9), passing=(2, 2, 2), rejection=(40, 40, 40)):
    figures = {"auc": auc, "background_passing": passing, "rejection": rejection}
    return dict(truth_lines(FACTS, {name: torch.tensor(values).double() for name, values in figures.items()}, "test"))


def test_replicas_that_rank_the_wrong_way_round_are_counted():
    assert "Warning" not in lines(auc=(0.5, 0.9, 0.9))
    assert lines(auc=(0.01, 0.9, 0.9))["Warning"].startswith("1 of 3 replicas ranked the classes the wrong way round")


def test_a_rejection_with_no_passing_background_is_a_lower_bound():
    assert lines()["Rejection"] == "40 at 50% signal efficiency, from 2 background events"
    assert lines(passing=(0, 0, 1), rejection=(80, 80, 80))["Rejection"].startswith("at least 80 at 50%")


def test_a_missing_figure_follows_its_cut():
    assert lines()["Sculpting, bits"] == "at 50% signal efficiency: not enough data"
