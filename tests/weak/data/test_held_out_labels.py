"""Nothing that a model is trained or tuned on may come from the events that test it."""

import numpy as np
import pytest
import torch

from suite.core.cli.composition import compose_config
from suite.core.runs.runner import data_of
from suite.weak.data.toy import Toy
from suite.weak.data.user_events import EventTable

KINDS = [{"z": "mass", "bins": 6}, {"z": "mass", "bins": 6, "tuning": True}, {"group": "few"}, {"group": "many"}]


def flipped(frame, events):
    return frame.assign(label=frame.label ^ np.isin(frame.a.astype("f4"), events.features[:, 0]))


@pytest.fixture
def frame(collisions):
    return collisions(1500).drop_duplicates("a").assign(few=lambda f: f.mass // 20, many=lambda f: f.index % 70)


@pytest.mark.parametrize("kind", KINDS)
def test_the_labels_of_held_out_events_change_no_training_fraction(frame, kind):
    def split_of(frame):
        return EventTable(events=frame, label="label", features=["a", "b"], **kind).split

    split = split_of(frame)
    other = split_of(flipped(frame, split.held_out))
    assert other.held_out.labels.equal(~split.held_out.labels)
    assert other.training.fractions.equal(split.training.fractions) and other.training.bins.equal(split.training.bins)


def test_a_fold_and_a_users_trainer_get_fractions_without_the_labels_that_they_leave_out(frame):
    data = EventTable(events=frame, label="label", features=["a", "b"], z="mass", bins=3, folds=2)
    fold = data.training_on(data.folds()[1] == 0).split.training
    data.always_validates = True
    for events in (fold, data.trained()[0]):
        assert len(events.bins) < len(data.split.training.bins)
        torch.testing.assert_close(
            events.fractions, events.bins[events.labels].bincount(minlength=3) / events.bins.bincount()
        )


def test_the_toys_held_out_events_are_judged_by_the_training_fractions():
    split = Toy(events=2000).split
    assert split.held_out.fractions.equal(split.training.fractions)


@pytest.mark.parametrize("experiment", ["cms_robust_wsc", "cms_pt_wsc", "atlas_cwola", "events"])
def test_no_seed_tests_on_the_events_that_another_tunes_on(frame, experiment):
    own = ["files=null", "signal_files=null", "background_files=null", "features=[a]", "z=mass", "bins=4", "weight=w"]

    def data(*settings):
        given = [f"data.{setting}" for setting in (*own, "label=label", "signal=1")]
        return data_of(compose_config(f"experiment={experiment}", *given, *settings), {"events": frame})

    tuned = data("seed=0", "data.tuning=true").split
    seen = torch.cat([tuned.training.features, tuned.held_out.features])
    assert not torch.isin(data("seed=1").split.held_out.features, seen).any()
