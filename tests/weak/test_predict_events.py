import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch
import uproot

import suite
from suite.core.saved_model import save_model
from suite.predict import main
from suite.weak.data.user_events import EventTable
from suite.weak.io import base
from suite.weak.networks import Classifier

RUN = ["data.label=label", "data.weight=w", "data.missing=-999", "trainer.max_epochs=2"]
READERS = {
    ".csv": pd.read_csv,
    ".parquet": pd.read_parquet,
    ".root": lambda path: pd.DataFrame(uproot.open(path)["scores"].arrays(library="np")),
}


@pytest.fixture(scope="module")
def known(collisions):
    return collisions(2000).assign(b=lambda frame: frame.b.where(frame.index % 4 > 0, -999))


@pytest.fixture(scope="module")
def run(events_run, known):
    return events_run(known, *RUN).folder


@pytest.fixture
def new(collisions):
    frame = collisions(300, seed=1).drop(columns=["label", "w"])
    frame.loc[0, "a"], frame.loc[1, "a"], frame.loc[2, "b"], frame.loc[3, "mass"] = 30, np.nan, -999, 200
    frame.loc[4, "mass"] = -999
    return frame


def predict(*words):
    main(list(map(str, words)))


@pytest.mark.parametrize("suffix", READERS)
def test_each_row_gets_its_replicas_mean_and_spread_and_keeps_its_ids(run, new, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(base, "CHUNK_ROWS", 64)
    given = new.assign(event=2**60 + new.index, sample="x")[["sample", "mass", "proxy", "event", "b", "a"]]
    given[:200].to_parquet(tmp_path / "first.parquet")
    given[200:].to_csv(tmp_path / "second.csv", index=False, sep=";", decimal=",")
    out = tmp_path / f"out{suffix}"
    predict(run, tmp_path / "first.parquet", tmp_path / "second.csv", "--id", "event,sample,mass", "-o", out)

    found, replicas = READERS[suffix](out), suite.load(run).scores(new[["a", "b", "proxy", "mass"]].to_numpy()).numpy()
    assert list(found) == ["event", "sample", "mass", "score", "score_spread", "outside"]
    assert found.event.tolist() == given.event.tolist() and set(found["sample"]) == {"x"}
    assert found.mass.tolist() == given.mass.tolist()
    np.testing.assert_allclose(found[["score", "score_spread"]].T, [replicas.mean(0), replicas.std(0)], atol=1e-6)
    assert found.index[found.outside == 1].tolist() == [0, 1, 3, 4]


def test_ids_stay_text_and_never_become_formulas(run, new, tmp_path):
    new[:4].assign(name=["007", "=1+1", "-1.5", "NA"]).to_csv(tmp_path / "new.csv", index=False)
    predict(run, tmp_path / "new.csv", "--id", "name", "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv", na_filter=False).name.tolist() == ["007", "'=1+1", "-1.5", "NA"]


TEXT_IDS = {
    "zeros": ["007", "08"],
    "long": [str(2**64 + 1), str(2**64 + 2)],
    "gap": [str(2**60 + 1), ""],
    "lumi": ["1.1", "1.10"],
    "hash": ["12e345", "12e346"],
    "mass": ["125.30", ""],
}


def test_ids_from_text_are_copied_to_the_letter_and_become_numbers_only_where_nothing_is_lost(run, new, tmp_path):
    new[:2].assign(**TEXT_IDS).to_csv(tmp_path / "new.csv", index=False)
    for out, ids in (("out.csv", TEXT_IDS), ("out.parquet", TEXT_IDS), ("out.root", ["mass"])):
        predict(run, tmp_path / "new.csv", "--id", ",".join(ids), "-o", tmp_path / out)
    rows = [line.split(",") for line in (tmp_path / "out.csv").read_text().splitlines()]
    assert {name: cells for name, *cells in list(zip(*rows, strict=True))[:-3]} == TEXT_IDS
    found = pq.read_table(tmp_path / "out.parquet", columns=list(TEXT_IDS)).to_pydict()
    assert found == TEXT_IDS | {"gap": [2**60 + 1, None], "mass": [125.3, None]}
    np.testing.assert_array_equal(READERS[".root"](tmp_path / "out.root").mass, [125.3, np.nan])


def test_ids_from_parquet_keep_their_types_and_long_ones_their_digits_beside_floats(run, new, tmp_path):
    ids = {"word": ["1", "2"], "small": pd.array([1, None], "Int32"), "big": np.uint64([2**63 + 1, 1])}
    new[:2].assign(**ids).to_parquet(first := tmp_path / "1.parquet")
    new[:1].assign(big=0.5).to_parquet(tmp_path / "2.parquet")
    predict(run, first, "--id", ",".join(ids), "-o", tmp_path / "out.pq")
    assert pq.read_table(tmp_path / "out.pq", columns=list(ids)).equals(pq.read_table(first, columns=list(ids)))
    predict(run, tmp_path / "*.parquet", "--id", "big", "-o", tmp_path / "both.pq")
    assert pd.read_parquet(tmp_path / "both.pq").big.tolist() == [str(2**63 + 1), "1", "0.5"]


def test_repeats_are_scored_unless_asked_and_an_empty_table_gives_a_header(run, new, tmp_path):
    pd.concat([new, new[:50]]).to_parquet(tmp_path / "new.parquet")
    new[:0].to_csv(tmp_path / "none.csv", index=False)
    for name, options, rows in (("new.parquet", [], 350), ("new.parquet", ["--distinct"], 300), ("none.csv", [], 0)):
        predict(run, tmp_path / name, *options, "-o", tmp_path / "out.csv", "--overwrite")
        assert len(pd.read_csv(tmp_path / "out.csv").score) == rows


@pytest.mark.parametrize(
    ("dropped", "words", "message"),
    [
        ("proxy", ["-o", "out.csv"], "new.csv has no column 'proxy'"),
        ([], ["--id", "event", "-o", "out.csv"], "new.csv has no column 'event'"),
        ([], ["-o", "out.txt"], "should end in .csv, .parquet or .root"),
        ([], ["-o", "new.csv", "--overwrite"], "is one of the inputs"),
    ],
)
def test_a_request_that_cannot_be_met_writes_nothing(run, new, tmp_path, monkeypatch, dropped, words, message):
    monkeypatch.chdir(tmp_path)
    new.drop(columns=dropped).to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match=message):
        predict(run, "new.csv", *words)
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


def test_the_onnx_graph_takes_raw_values_and_gives_the_same_three_columns(run, new, tmp_path):
    predict(run, "-o", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    outputs = session.run(None, {"events": new[columns].to_numpy("float32")})
    assert columns == ["a", "b", "proxy", "mass"]
    np.testing.assert_allclose(np.transpose(outputs), suite.load(run).predict(new), atol=1e-4)


def test_folds_and_scaling_never_see_the_events_that_they_score(events_run, known, new, monkeypatch):
    seen, fit_scaling = [], Classifier.fit_scaling

    def record(classifier, inputs):
        seen.append(set(inputs[:, 0].tolist()))
        fit_scaling(classifier, inputs)

    monkeypatch.setattr(Classifier, "fit_scaling", record)
    # No two events share this value, so it names them.
    known = known.assign(a=known.a + np.linspace(0, 5e-5, len(known))).drop_duplicates("a")
    outcome = events_run(known, *RUN, "data.folds=3")
    model = suite.load(outcome.folder)
    found, names = model.predict(known), known.a.astype("float32")
    split = EventTable(
        files=str(outcome.folder.parents[1] / "events.parquet"),
        z="mass",
        bins=2,
        label="label",
        weight="w",
        missing=-999,
    ).split
    assert seen[0] == set(names[found.fold >= 0]) == set(split.training.features[:, 0].tolist())
    for number, fold in enumerate(model.folds):
        own = found.fold == number
        assert own.sum() > 400 and seen[1 + number] == seen[0] - set(names[own])
        np.testing.assert_allclose(found.score[own], fold(known[own]), atol=1e-6)
    assert set(model.predict(new).fold) == {-1}


def test_a_bare_classifier_of_version_0_1_still_scores_and_nothing_imports_lightning(tmp_path):
    classifier = Classifier(["x1", "x2"], [50], 3)
    save_model(classifier, tmp_path)
    (tmp_path / "new.csv").write_text("x2,x1\n1,0\n9,0\n")
    code = "import sys, suite.predict; suite.predict.main(); assert 'lightning' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, tmp_path, tmp_path / "new.csv", "-o", tmp_path / "out.csv"], check=True)
    found = pd.read_csv(tmp_path / "out.csv")
    assert found.score.tolist() == pytest.approx(classifier([[0, 1], [0, 9]]).tolist(), abs=1e-6)
    assert found.outside.tolist() == [0, 1]


@pytest.mark.gpu
def test_a_gpu_trains_folds_and_scores_as_the_cpu_does(events_run, known):
    cpu, gpu = (
        suite.load(events_run(known, *RUN, "data.folds=2", f"trainer.accelerator={device}").folder).to(device)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.predict(known), cpu.predict(known), atol=0.05)
    assert gpu(torch.zeros(1, 4)).is_cuda
