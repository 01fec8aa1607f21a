import json

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

import suite
from suite.core.errors import SuiteError
from suite.core.plotting import save_figure
from suite.core.runs import runner
from suite.weak.data import groups
from suite.weak.data.user_events import EventTable


def districts(count, size=20, seed=0):
    rng = np.random.default_rng(seed)
    district = np.arange(count).repeat(size)
    label = rng.random(len(district)) < rng.uniform(0.05, 0.9, count)[district]
    a, b = rng.normal(size=(2, len(district))) + np.outer([1.5, 1], label)
    return pd.DataFrame({"a": a, "b": b, "district": district, "label": label.astype(int)})


def shares(frame):
    return frame.groupby("district").label.mean().rename("fraction").reset_index()


def table(frame, **options):
    return EventTable(**{"events": frame, "group": "district", "features": ["a", "b"]} | options)


def tensors(data):
    sides = (data.split.training, data.split.held_out)
    return [value for side in sides for value in vars(side).values() if isinstance(value, torch.Tensor)]


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize(("count", "size"), [(3, 300), (60, 15)])
def test_the_names_and_order_of_groups_and_rows_change_nothing(count, size, coarse):
    frame = districts(count, size).round(0 if coarse else 6)
    names = dict(enumerate(f"g{number}" for number in np.random.default_rng(1).permutation(count)))
    renamed = frame.assign(district=frame.district.map(names)).sample(frac=1, random_state=0)
    first, second = (table(f, fractions=shares(f), label="label", folds=3) for f in (frame, renamed))
    assert first.fingerprint() == second.fingerprint()
    assert all(map(torch.equal, [*tensors(first), *first.folds()], [*tensors(second), *second.folds()]))
    assert len(first.split.held_out.bins) == pytest.approx(0.2 * len(frame), rel=0.2)

    swapped = shares(frame).assign(fraction=lambda f: np.roll(f.fraction, 1))
    assert table(frame, fractions=swapped, label="label").fingerprint() != first.fingerprint()


def test_each_event_gets_the_fraction_and_error_of_its_own_group():
    frame = districts(7, 50).assign(a=lambda f: f.district + f.index / 1000)
    given = pd.DataFrame({"group": range(9), "fraction": np.arange(9) / 10, "error": np.arange(9) / 100})
    data = table(frame, fractions=given[::-1])
    events = data.split.training
    torch.testing.assert_close(events.fractions[events.bins], events.features[:, 0].floor() / 10)
    torch.testing.assert_close(events.fraction_errors, events.fractions / 10)
    assert data.facts()["groups"]["without_events"] == 2


def test_many_groups_stay_whole_in_the_split_and_in_the_folds():
    data = table(districts(100), label="label", folds=4)
    training, held_out = data.split.training.bins, data.split.held_out.bins
    assert len(held_out.unique()) == 20 and not torch.isin(held_out, training).any()
    assert torch.stack([training, data.folds()[1]]).unique(dim=1)[1].bincount().tolist() == [20] * 4


@pytest.mark.parametrize(
    ("in_events", "in_table"),
    [
        (["01001", "01002"], [1001, 1002]),
        ([1.0, 2.0], ["1", "2"]),
        (["north ", "Ze\u0301"], ["North", "Z\u00e9"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["a", "A"], ["a", "A"]),
        (["NA", "EU"], ["NA", "EU"]),
        ([2**62, 2**62 + 1], [2**62, 2**62 + 1]),
    ],
)
def test_names_are_matched_as_people_and_spreadsheets_write_them(tmp_path, in_events, in_table):
    frame = districts(2, 100)
    frame.assign(a=frame.district, district=np.array(in_events)[frame.district]).to_csv(tmp_path / "events.csv")
    pd.DataFrame({"group": in_table, "fraction": [0, 1]}).to_csv(tmp_path / "fractions.csv", index=False)
    events = table(None, files=str(tmp_path), fractions=tmp_path / "fractions.csv").split.training
    assert events.fractions[events.bins].equal(events.features[:, 0])


@pytest.mark.parametrize("as_text", [False, True])
def test_days_are_groups_whether_they_are_stored_as_times_or_as_text(as_text):
    frame, days = districts(2, 100), pd.date_range("2020-01-01", periods=2)
    fractions = pd.DataFrame({"group": days.astype(str) if as_text else days, "fraction": [0, 1]})
    events = table(frame.assign(a=frame.district, district=days[frame.district]), fractions=fractions).split.training
    assert events.fractions[events.bins].equal(events.features[:, 0])


@pytest.mark.parametrize("group", [None, "file"])
@pytest.mark.parametrize("spelling", ["{}.csv", "{}", "samples\\{}.csv"])
def test_each_file_may_be_a_group(tmp_path, spelling, group):
    (folder := tmp_path / "samples").mkdir()
    for name, part in districts(2, 100).groupby("district"):
        part.assign(a=name).drop(columns="district").to_csv(folder / f"run{name}.csv")
    (folder / "fractions.csv").write_text(f"file,fraction\n{spelling.format('run1')},1\n{spelling.format('run0')},0\n")
    events = table(None, files=str(folder), group=group, fractions=folder / "fractions.csv").split.training
    assert events.fractions[events.bins].equal(events.features[:, 0])


def test_two_files_of_one_name_need_a_row_each(tmp_path):
    for name, part in districts(2, 100).groupby("district"):
        (tmp_path / str(name)).mkdir()
        part.to_csv(tmp_path / str(name) / "events.csv")
    files = {"files": str(tmp_path / "*" / "events.csv"), "group": None}
    with pytest.raises(SuiteError, match=r"could be .* or .* more of its path"):
        table(None, **files, fractions={"events.csv": 0.5}).fingerprint()
    assert table(None, **files, fractions={"0/events.csv": 0.5, "1/events.csv": 0}).facts()["groups"]["count"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fractions": {0: 0.1, 1: 0.2}}, "no row for the group '2' of 'district'"),
        ({"fractions": {"group": [0, 1, 2, 1], "fraction": [0.1] * 4}}, "row 3, column 'group': '1' has an earlier"),
        ({"fractions": {0: 10, 1: 20, 2: 30}}, "lies outside 0..1"),
        ({"fractions": {"low": [0], "high": [1], "fraction": [0.1]}, "group": None}, "For bins give data.z"),
        ({"label": "label", "z": "a"}, "either data.z or data.group"),
        ({"label": "label", "bins": 3}, "Groups need no data.bins"),
        ({"label": "label", "features": ["a", "district * 2"]}, "data.group and never a feature"),
        ({"label": "label", "selection": "district == 1"}, "two groups or more"),
        ({}, "a table group,fraction"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_with_the_cause(options, message):
    with pytest.raises(SuiteError, match=message):
        table(districts(3, 100), **options).fingerprint()


def test_too_many_groups_are_refused(monkeypatch):
    monkeypatch.setattr(groups, "MOST_GROUPS", 59)
    with pytest.raises(SuiteError, match="up to 59 groups"):
        table(districts(60), label="label").fingerprint()


def test_rows_without_a_group_are_counted_and_text_is_a_feature_by_default():
    frame = districts(3, 100).assign(kind=lambda f: np.where(f.b > 0, "x", "y"), district=lambda f: f.district[5:])
    facts = table(frame, label="label", features=None).facts()
    assert facts["dropped_rows"] == {"are in no group": 5} and facts["features"] == ["a", "b", "kind"]


def test_a_model_of_many_groups_scores_new_ones_and_its_results_stay_short(tmp_path):
    frame, new = districts(1500, 6), districts(50, seed=1)
    settings = ["experiment=events", "data.group=district", "data.features=[a,b]", "replicas=2", "trainer.max_epochs=3"]
    run = suite.train(
        *settings, f"paths.runs='{tmp_path}'", events=frame.drop(columns="label"), fractions=shares(frame)
    )
    assert roc_auc_score(new.label, run.model(new[["a", "b"]])) > 0.87
    assert (
        len(run.summary.splitlines()) < 16
        and len(json.dumps(json.loads((run.folder / "result.json").read_text()))) < 8000
    )
    assert "in all groups is not checked" in run.summary and set(run.metrics) == {"test/tail_sigmas"}


@pytest.mark.parametrize("signal", [0, 1])
def test_the_figures_of_groups_are_drawn_also_where_the_truth_holds_no_signal(tmp_path, monkeypatch, signal):
    monkeypatch.setattr(runner, "save_figure", save_figure)
    frame, short = districts(2, 200), ["method=cwola", "replicas=2", "trainer.max_epochs=1", f"paths.runs='{tmp_path}'"]
    settings = ["experiment=events", "data.group=district", "data.label=label", *short]
    run = suite.train(*settings, events=frame.assign(label=signal * frame.label), fractions=shares(frame))
    assert {path.stem for path in run.folder.glob("*.png")} == {
        "learning_curves",
        "fractions",
        *["performance"] * signal,
    }


@pytest.mark.gpu
def test_a_gpu_learns_from_groups_with_categories_and_expressions(tmp_path):
    frame, new = (districts(60, seed=seed).assign(kind=lambda f: np.where(f.b > 0.5, "x", "y")) for seed in (0, 1))
    settings = ["data.group=district", "data.features=[exp(a),kind]", "data.folds=2", "trainer.accelerator=cuda"]
    settings += ["experiment=events", "replicas=2", "trainer.max_epochs=2", f"paths.runs='{tmp_path}'"]
    model = suite.train(*settings, events=frame, fractions=shares(frame)).model
    new.loc[0, "kind"] = "z"
    on_cpu, on_gpu = (model.to(device).predict(new) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-4)
    assert on_gpu.outside[0] == 1 and roc_auc_score(new.label, on_gpu.score) > 0.75
