"""Features that are expressions or categories, from the table to the model and its export."""

import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import suite
from suite.core.cli.composition import compose_config
from suite.core.errors import SuiteError
from suite.predict import main
from suite.weak.data.user_events import EventTable
from suite.weak.io import base

EXPRESSIONS = {
    "log(pt) - 2 * a": lambda f: np.log(f.pt) - 2 * f.a,
    "pt/mass": lambda f: f.pt / f.mass,
    "sqrt(abs(`b-tag`)) ** 3 % 2": lambda f: np.sqrt(abs(f["b-tag"])) ** 3 % 2,
    "(trigger & 6) + trigger % 3": lambda f: (f.trigger & 6) + f.trigger % 3,
    "(0 < a <= 1 || !(cosh(a) != 1)) + (a > 0 && side == 'left')": lambda f: (
        ((f.a > 0) & (f.a <= 1) | (f.a == 0)) + 1 * ((f.a > 0) & (f.side == "left"))
    ),
}
FEATURES = ["kind", "b-tag", *EXPRESSIONS]


@pytest.fixture(scope="module")
def frame(collisions):
    frame = collisions(3000).rename(columns={"b": "b-tag"})
    kind = np.where(frame.label ^ (frame.index % 5 == 0), "muon", np.where(frame.index % 3, "jet", "tau"))
    return frame.assign(pt=20 * frame.w, trigger=frame.index % 16, kind=kind, side=np.resize(["left", "right"], 3000))


@pytest.fixture(scope="module")
def run(events_run, frame):
    settings = ["data.label=label", "data.missing=0.5", "data.folds=2", "method=cwola", "trainer.max_epochs=2"]
    return events_run(frame, f"data.features=[{', '.join(FEATURES)}]", *settings).folder


@pytest.fixture
def new(frame):
    new = frame[:200].assign(mass=lambda f: f.mass + 1e-3)
    new.loc[:2, "kind"], new.loc[3, "pt"], new.loc[4, "side"] = ["photon", None, " muon "], 0.5, "middle"
    return new


def table(frame, features, **options):
    return EventTable(events=frame, features=features, z="mass", bins=3, label="label", **options)


def test_expressions_are_computed_as_written_and_categories_are_coded_by_their_training_counts(frame):
    frame = frame.drop_duplicates("mass")
    data = table(frame, FEATURES)
    ordered = frame.set_index("mass", drop=False).loc[data.rows.z]
    for values, expected in zip(data.rows.features.T[2:], EXPRESSIONS.values(), strict=True):
        assert values == pytest.approx(expected(ordered).to_numpy(), abs=1e-5)
    assert data.split.categories == {0: ["jet", "muon", "tau"]}
    assert np.array(["jet", "muon", "tau"])[data.rows.features[:, 0].astype(int)].tolist() == ordered.kind.tolist()


def test_an_expression_keeps_all_digits_and_is_missing_with_any_of_its_columns(frame):
    times = frame.assign(start=1.7e9, end=1.7e9 + frame.w, a=frame.a.where(frame.index > 9, -999))
    rows = table(times, ["end - start", "a > 0"], missing=-999).rows
    assert np.sort(rows.features[:, 0]) == pytest.approx(np.sort(frame.w), abs=1e-6)
    assert np.isnan(rows.features[:, 1]).sum() == 10
    later = table(times.assign(end=times.end + 1), ["end - start", "a > 0"], missing=-999)
    assert later.fingerprint() != table(times, ["end - start", "a > 0"], missing=-999).fingerprint()


def test_the_format_order_and_chunks_of_text_change_nothing(frame, tmp_path, monkeypatch):
    frame = frame.assign(kind=frame.kind.where(frame.index >= 100))
    frame[:100].to_csv(tmp_path / "a.csv")
    frame[100:].astype({"kind": "category"})[::-1].to_parquet(tmp_path / "b.parquet")
    whole = table(frame, ["kind", "a"]).rows
    monkeypatch.setattr(base, "CHUNK_ROWS", 500)
    np.testing.assert_array_equal(table(None, ["kind", "a"], files=str(tmp_path)).rows.features, whole.features)


def test_a_common_word_among_a_few_numbers_is_a_category_and_a_single_one_is_a_typing_error(frame):
    rooms = np.resize(["1", "2", "2", "3", "4+"], len(frame))
    assert sorted(table(frame.assign(rooms=rooms), ["a", "rooms"]).split.categories[1]) == ["1", "2", "3", "4+"]
    rooms[9:][rooms[9:] == "4+"] = "4"
    with pytest.raises(SuiteError, match="'4\\+' is not a number"):
        table(frame.assign(rooms=rooms), ["a", "rooms"]).fingerprint()


def test_a_category_of_held_out_events_alone_stays_unknown(frame):
    data = table(
        frame.assign(kind=frame.kind.where(frame.index % 50 > 0, frame.index.astype(str) + "x")), ["kind", "a"]
    )
    assert not data.split.training.features.isnan().any()
    assert data.split.held_out.features.isnan().sum() == 63 - len(data.split.categories[0]) > 0


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ("log(ptt) + a", "no column 'ptt'"),
        ("b-tagg", "no column 'b-tagg'"),
        ("tan(a)", r"The feature tan\(a\) is not valid"),
        ("a + label", "data.label and never a feature"),
        ("log(marked)", "'marked' holds -999"),
        ("name", "'name' holds text.* over 1,000"),
    ],
)
def test_a_feature_that_cannot_be_had_is_refused_with_the_cause(frame, feature, message):
    frame = frame.assign(marked=frame.pt.where(frame.a > -1, -999), name="n" + frame.index.astype(str))
    with pytest.raises(SuiteError, match=message):
        table(frame, ["a", feature]).fingerprint()


@pytest.mark.parametrize(
    ("written", "features"),
    [("[log(pt), a/b,`x, y` > 1]", ["log(pt)", "a/b", "`x, y` > 1"]), ("['a+b',\"k=='x'\",é]", ["a+b", "k=='x'", "é"])],
)
def test_a_list_of_features_needs_no_quotes_inside(written, features):
    assert compose_config("experiment=events", f"data.features={written}")["data"]["features"] == features


def test_the_model_takes_the_columns_flags_an_unseen_category_and_knows_its_training_events(run, frame, new, tmp_path):
    model = suite.load(run)
    assert model.columns == ["kind", "b-tag", "pt", "a", "mass", "trigger", "side"]
    found = model.predict(new)
    assert found.outside[:5].tolist() == [1, 1, 0, 1, 0] and (found.fold == -1).all()
    assert found.score[frame.kind == "muon"].mean() > found.score[frame.kind == "jet"].mean() + 0.1
    assert (model.predict(frame).fold >= 0).mean() == pytest.approx(0.8, abs=0.03)

    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",")
    main([str(run), str(tmp_path / "new.csv"), "-o", str(tmp_path / "out.parquet")])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), found)


def test_an_array_of_codes_and_the_export_give_the_same_scores(run, new, tmp_path):
    main([str(run), "-o", str(tmp_path / "model.onnx")])
    session, model = onnxruntime.InferenceSession(tmp_path / "model.onnx"), suite.load(run)
    about = {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}
    coded = {
        name: new[name].str.strip().map({word: code for code, word in enumerate(words)}).fillna(-1)[new[name].notna()]
        for name, words in about["categories"].items()
    }
    array, expected = new.assign(**coded)[about["columns"]].to_numpy(np.float32), model.predict(new)
    score, _, outside = session.run(None, {"events": array})
    assert score == pytest.approx(expected.score, abs=1e-4) and outside.tolist() == expected.outside.tolist()
    pd.testing.assert_frame_equal(model.predict(array), expected, atol=1e-4)
