import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from suite.core.errors import SuiteError
from suite.weak.data.user_events import EventTable
from suite.weak.io.row_keys import SPLIT, lots, row_keys

EDGES = [100.0, 115, 135, 160]


@pytest.fixture
def table(tmp_path):
    def table(*frames, **options):
        files = [str(tmp_path / f"{number}.parquet") for number in range(len(frames))]
        for frame, path in zip(frames, files, strict=True):
            frame.to_parquet(path)
        return EventTable(**{"files": files, "z": "mass", "bins": EDGES, "weight": "w", "label": "label"} | options)

    return table


def test_fractions_are_the_training_sides_weighted_share_and_every_dropped_row_is_counted(table, collisions):
    frame = collisions(2000)
    frame.loc[::7, "w"] *= -1
    frame.loc[:9, ["a", "mass"]] = [[1, -999]] * 4 + [[1, np.nan]] + [[1, 170]] * 3 + [[1, 120]] * 2
    frame.loc[8, "w"] = frame.loc[9, "label"] = np.nan
    data = table(frame, selection="a > 0", missing=-999)
    facts = data.facts()

    kept = frame[10:].query("a > 0")
    totals, squares = (np.histogram(kept.mass, EDGES, weights=kept.w * by)[0] for by in (1, kept.w))
    trained = kept[np.isin(kept.proxy.astype("f4"), data.split.training.features[:, 2])]
    weight, signal = (np.histogram(trained.mass, EDGES, weights=trained.w * by)[0] for by in (1, trained.label))
    assert facts["fractions"] == pytest.approx(signal / weight, rel=1e-4)
    assert facts["effective_events"] == pytest.approx(totals**2 / squares, abs=0.06)
    assert facts["dropped_rows"] == {
        "fail the selection": (frame.a <= 0).sum(),
        "have no mass": 5,
        "lie outside the bins": 3,
        "have no weight": 1,
        "have no label": 1,
    }
    assert facts["features"] == ["a", "b", "proxy"] and facts["training_events"] + facts["held_out_events"] == len(kept)


def test_a_marker_of_minus_one_leaves_such_weights_and_labels_alone(table, collisions):
    frame = collisions(600).assign(w=lambda f: np.where(f.index % 9, 1, -1), label=lambda f: 2 * f.label - 1)
    frame.loc[:9, "a"] = -1
    rows = table(frame, missing=-1).rows
    assert len(rows.z) == 600 and np.isnan(rows.features).sum() == 10


def test_a_label_is_one_value_however_its_case_and_accents_were_typed(table, collisions):
    spellings = np.resize(["Z\u00e9", " ze\u0301", "fond"], 300)
    assert table(collisions(300).assign(label=spellings), signal="z\u00e9", bins=2).rows.labels.sum() == 200


def test_a_column_that_some_file_lacks_is_named_as_left_out(table, collisions):
    facts = table(collisions(200), collisions(200, seed=1).rename(columns={"b": "bee"})).facts()
    assert facts["features"] == ["a", "proxy"] and facts["left_out"] == {"b": "1.parquet", "bee": "0.parquet"}


def test_repeats_are_counted_and_stay_on_one_side_of_every_split(table, collisions):
    frame = collisions(400)
    data = table(pd.concat([frame, frame[:30]]), frame[100:300].assign(w=3.0), folds=3)
    assert data.facts()["rows"] == {"read": 630, "repeated": 230, "repeated_across_files": 200}
    training, held_out = ({*map(tuple, side.features.tolist())} for side in (data.split.training, data.split.held_out))
    assert not training & held_out and len(training | held_out) == 400
    assert len({*zip(*(part.tolist() for part in data.folds()), strict=True)}) == len(training)


@given(st.integers(0, 2**32 - 1))
def test_lots_are_even_on_a_regular_grid_of_values_and_differ_between_seeds(seed):
    keys = row_keys(np.mgrid[:40, :50].reshape(2, -1).astype(float))
    first, second = lots(keys, seed, SPLIT), lots(keys, seed + 1, SPLIT)
    assert len(set(keys)) == 2000 and abs((first < 0.8).mean() - 0.8) < 0.04
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.1


def test_tuning_never_sees_a_test_event_and_no_label_moves_an_event_across_the_split(table, collisions):
    frame = collisions(500)
    test, tuning = table(frame).split, table(frame, tuning=True).split
    assert torch.cat([tuning.training.features, tuning.held_out.features]).equal(test.training.features)
    assert table(frame.assign(label=1 - frame.label)).split.held_out.features.equal(test.held_out.features)
    assert table(frame, seed=1).split.held_out.features.equal(test.held_out.features)
    assert table(frame, split_seed=1).split.held_out.features[0, 0] != test.held_out.features[0, 0]


@pytest.mark.parametrize(
    "column",
    [
        lambda frame: np.where(frame.label, 1, 194533 + frame.index % 3),
        lambda frame: np.where(frame.label, frame.index % 5 * 2, frame.index % 5 * 2 + 1),
        lambda frame: frame.groupby("label").cumcount(),
        lambda frame: frame.groupby("label").cumcount() + 10**9,
        lambda frame: frame.index % 200,
        lambda frame: np.where(frame.label | (frame.index % 20 == 0), 1, 2),
        lambda frame: frame.b.where(frame.label == 1),
    ],
    ids=[
        "run number",
        "interleaved samples",
        "id",
        "long id",
        "id that restarts",
        "shared run",
        "missing in one class",
    ],
)
def test_a_column_that_gives_the_label_away_stops_the_run_unless_it_is_listed(table, collisions, column):
    frame = collisions(600).assign(suspect=column, jets=lambda frame: (frame.a > 1) + frame.index % 3)
    with pytest.raises(SuiteError, match=r"give the label away: 'suspect' .*data.features=\[a,b,jets,proxy\]"):
        table(frame).fingerprint()
    assert table(frame, features=["a", "suspect"]).split.feature_names == ["a", "suspect"]


def test_without_truth_the_features_must_be_listed_and_the_fractions_are_the_tables(table, collisions, tmp_path):
    (tmp_path / "fit.csv").write_text("low,high,fraction\n-inf,115,0\n115,135,0.4\n135,inf,0.1\n")
    frame, options = (
        collisions(300).drop(columns="label"),
        {"label": None, "fractions": tmp_path / "fit.csv", "bins": None},
    )
    with pytest.raises(SuiteError, match=r"list the features. Choose among 'data.features=\[a,b,proxy\]'"):
        table(frame.assign(note="text"), **options).fingerprint()
    split = table(frame, features=["b"], **options).split
    assert split.training.fractions.tolist() == pytest.approx([0, 0.4, 0.1]) and not hasattr(split.training, "labels")
    assert split.edges.tolist() == [frame.mass.min(), 115, 135, frame.mass.max()]


def test_open_edge_bins_take_all_events_and_end_at_the_last(table, collisions, tmp_path):
    frame = collisions(300)
    (tmp_path / "fit.csv").write_text("low,high,fraction\n-inf,120,0\n120,inf,0.4\n")
    for fractions in (None, tmp_path / "fit.csv"):
        facts = table(frame, bins=["-inf", 120, "inf"], fractions=fractions).facts()
        assert facts["edges"] == [frame.mass.min(), 120, frame.mass.max()]
        assert facts["bin_events"] == [(frame.mass < 120).sum(), (frame.mass >= 120).sum()]
    with pytest.raises(SuiteError, match="does not match"):
        table(frame, bins=["-inf", 125, "inf"], fractions=fractions).facts()


def test_coarse_values_are_refused_in_a_large_table_too(table, collisions):
    frame = collisions(30_000).round({"a": 1, "b": 0, "mass": -1})
    with pytest.raises(SuiteError, match=r"Only 2,\d+ of the [\d,]+ events differ"):
        table(frame, features=["a", "b"]).fingerprint()


def test_errors_in_the_fractions_scale_and_scatter_them(table, collisions):
    frame = collisions(3000).assign(label=lambda frame: frame.index % 4 == 0)
    exact, scaled, noisy = (
        table(frame, bins=40, **error).split.training.fractions
        for error in ({}, {"fraction_scale": 0.7}, {"fraction_noise": 0.2})
    )
    torch.testing.assert_close(scaled, 0.7 * exact)
    assert (noisy / exact).std() == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"w": lambda f: np.where(f.mass < 115, -1, 1)}, {}, "bin 100 to 115 of 'mass', the weights in 'w' sum to -"),
        ({"w": lambda f: f.w * (f.mass > 115)}, {}, "weights in 'w' sum to 0, and must sum above zero"),
        ({"w": lambda f: np.where(f.label, -0.1, 1)}, {}, "bin 115 to 135.* signal fraction of -0.*outside 0..1"),
        ({"label": lambda f: np.where(f.label, "s", "b")}, {}, "data.signal is not set.* among: b, s"),
        ({"a": lambda f: f.a.where(f.b > -1, -999)}, {}, "'a' holds -999 in .* add data.missing=-999"),
        ({"a": lambda f: f.a.where(f.b > -1, 999)}, {}, "'a' holds 999 in"),
        ({"mass": lambda f: f.mass.where(f.index > 0, -999)}, {"bins": 4}, "'mass' holds -999 in 0.2%"),
        ({"w": lambda f: 100 * f.w.where(f.index > 0, -9.99)}, {}, "'w' holds -999 in"),
        ({"label": lambda f: f.label.where(f.index > 9, -999)}, {"signal": 1}, "'label' holds -999 in"),
        ({"label": lambda f: f.index < 9, "run": lambda f: f.index // 9}, {}, "'run' looks like an id"),
        ({"a": 1, "mass": lambda f: f.mass.round(-1)}, {"features": "a"}, "Only 7 of the 500 events differ"),
        ({}, {"signal": "s"}, "No event has label = s"),
        ({}, {"features": ["a", "Mass"]}, "lists 'mass', which is data.z and never a feature"),
        ({}, {"features": ["w"]}, "data.weight and never a feature"),
        ({}, {"features": ["label"]}, "data.label and never a feature"),
        ({}, {"selection": "pt > 1"}, "0.parquet has no column 'pt'"),
        ({}, {"selection": "a > 99"}, "No event is left.* 500 fail the selection"),
        ({}, {"selection": "a > 2"}, "A run needs 100 events"),
        ({}, {"bins": [100, 90, 160]}, "rising edges"),
        ({}, {"bins": [100, "inf", "inf"]}, "rising edges"),
        ({}, {"label": None}, "Give data.fractions"),
        ({}, {"z": None}, "Give data.z"),
        ({}, {"files": "nowhere/*.root"}, r"No file matches nowhere/\*.root"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_with_the_cause(table, collisions, change, options, message):
    with pytest.raises(SuiteError, match=message):
        table(collisions(500).assign(**change), **options).fingerprint()
