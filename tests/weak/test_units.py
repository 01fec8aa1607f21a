import numpy as np
import onnxruntime
import pandas as pd
import pytest

import suite
from suite.predict import main
from suite.weak.io import base


def events(collisions, count, seed):
    frame, rng = collisions(count, seed=seed), np.random.default_rng(seed + 10)
    spectra = {"pt": 20 + rng.exponential(40, count), "met": rng.exponential(30, count)}
    return frame.assign(**spectra, px=rng.normal(0, 50, count), chi2=rng.lognormal(0, 2, count))


@pytest.fixture(scope="module")
def run(events_run, collisions):
    settings = ["data.label=label", "data.features=[a,pt,met,px,chi2]", "method=cwola", "trainer.max_epochs=1"]
    return events_run(events(collisions, 4000, 0), *settings).folder


@pytest.fixture
def new(collisions):
    return events(collisions, 1000, 1)


@pytest.mark.parametrize("factor", [0.001, 0.1, 10, 1000])
@pytest.mark.parametrize("column", ["pt", "met", "px", "chi2"])
def test_a_table_in_other_units_is_flagged_and_the_column_is_named(run, new, column, factor):
    with pytest.warns(UserWarning, match=f"'{column}' is about .* times {'larger' if factor > 1 else 'smaller'}"):
        assert suite.load(run).predict(new.assign(**{column: new[column] * factor})).outside.all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cut", ["a == a", "label == 1", "pt > 100", "met > 60", "met < 20", "chi2 > 10", "index < 25"])
def test_new_events_and_cuts_on_them_are_not(run, new, cut):
    assert suite.load(run).predict(new.query(cut)).outside.mean() < 0.01


@pytest.mark.parametrize("factor", [0.001, 1000])
def test_a_column_that_only_an_expression_uses_is_judged_too(events_run, collisions, new, factor):
    features = "data.features=[a,'log(chi2)','met > 30','pt / mass']"
    settings = ["data.label=label", features, "method=cwola", "trainer.max_epochs=1"]
    model = suite.load(events_run(events(collisions, 4000, 0).sort_values("chi2"), *settings).folder)
    assert model.predict(new).outside.mean() < 0.01
    for column in ("chi2", "met", "pt", "mass"):
        with pytest.warns(UserWarning, match=f"^'{column}' is about [\\d,]+ times \\w+ than in training"):
            assert model.predict(new.assign(**{column: new[column] * factor})).outside.all()


def test_one_event_far_below_a_threshold_is_flagged_by_itself_and_by_the_export(run, new, tmp_path):
    model, two = suite.load(run), new[:2].assign(pt=lambda f: f.pt * [1, 0.001])
    assert model.predict(two).outside.tolist() == [0, 1]
    main([str(run), "-o", str(tmp_path / "model.onnx")])
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert session.run(["outside"], {"events": two[model.columns].to_numpy(np.float32)})[0].tolist() == [0, 1]


def test_the_command_judges_each_file_whole(run, collisions, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_ROWS", 1000)
    frame = events(collisions, 12_000, 2)
    frame.sort_values("met").to_parquet(tmp_path / "a.parquet")
    frame.assign(met=frame.met / 1000).to_parquet(tmp_path / "b.parquet")
    main([str(run), str(tmp_path / "*.parquet"), "-o", str(tmp_path / "out.csv")])
    outside, printed = pd.read_csv(tmp_path / "out.csv").outside, capsys.readouterr().out
    assert outside[:12_000].mean() < 0.01 and outside[12_000:].all()
    assert "b.parquet: 'met' is about" in printed and "a.parquet" not in printed
