"""Runs on a user's folder, and their models in use."""

import csv
import json
import shutil
import subprocess
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import suite
from suite.core.cli.composition import compose_config
from suite.core.errors import Interrupted
from suite.core.runs import runner
from suite.core.runs.record import RESULT, read_record
from suite.core.runs.tracking import Tracker
from suite.core.runs.training import Progress
from suite.predict import main
from tests.verification.method_names import METHODS

SHORT = [
    "experiment=images",
    "trainer.max_epochs=1",
    "trainer.accelerator=cpu",
    "data.batch_pairs=16",
    "encoder.dim=16",
]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def predict(*words):
    main([str(word) for word in words])


@pytest.fixture(scope="module")
def photos(tmp_path_factory, write_people):
    root = tmp_path_factory.mktemp("images") / "Zoé's [old] photos (2)"
    people = write_people(root, 12, 8, wobble=40)
    write_people(root, 12, 6, "person {}_forg", wobble=55)
    write_people(root, 10, 2, "unlabeled", first=100)
    return root, people


@pytest.fixture(scope="module")
def finished(photos, tmp_path_factory):
    """A cross-validated run of PCA, and the figures that its tracker was given."""
    logged, runs = [], tmp_path_factory.mktemp("runs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tracker, "log_result", lambda self, record, figures: logged.extend(figures))
        outcome = runner.run(compose_config(*SHORT, "method=pca", f'data.root="{photos[0]}"', f"paths.runs='{runs}'"))
    assert outcome.status == "finished", outcome.message
    return Path(outcome.folder), logged


@pytest.fixture
def run(finished):
    return finished[0]


@pytest.fixture
def table(photos, write_pairs, tmp_path):
    return write_pairs(tmp_path / "pairs.csv", photos[1])


@pytest.mark.parametrize("method", METHODS)
def test_predict_repeats_the_reported_accuracy_and_scores_a_pair_alone_as_among_others(
    train, write_people, write_pairs, tmp_path, no_figures, method
):
    people = write_people(tmp_path / "photos", 16, 5, wobble=45)
    test = write_pairs(tmp_path / "test.csv", people[8:])
    folder, record = train(*SHORT, f"method={method}", f"data.root='{tmp_path}/photos'", f"data.test_pairs='{test}'")
    predict(folder, test, "-o", tmp_path / "scores.csv")
    scores = rows_of(tmp_path / "scores.csv")
    right = [score["same"] == row["same"] for score, row in zip(scores, rows_of(test), strict=True)]
    assert np.mean(right) == pytest.approx(record.metrics["test/accuracy"])
    assert rows_of(folder / "test_pairs.csv") == rows_of(test)
    alone = suite.load(folder).compare(*(tmp_path / "photos" / scores[-1][side] for side in ("first", "second")))
    assert alone.distance.item() == pytest.approx(float(scores[-1]["distance"]), rel=1e-6)


def test_many_identities_are_held_out_and_the_runs_own_table_repeats_its_accuracy(train, write_people, tmp_path):
    write_people(tmp_path / "photos", 70, 10, wobble=50)
    write_people(tmp_path / "photos", 70, 2, "person {}/forged", wobble=70)
    folder, record = train(*SHORT, "method=pca", f"data.root='{tmp_path}/photos'")
    assert not record.facts["cross_validated"] and record.facts["unseen_guaranteed"]
    assert record.metrics["test/hard_threshold_far"] < record.metrics["test/forgery_far"]
    predict(folder, folder / "test_pairs.csv", "-o", tmp_path / "scores.csv")
    both = zip(rows_of(tmp_path / "scores.csv"), rows_of(folder / "test_pairs.csv"), strict=True)
    assert np.mean([a["same"] == b["same"] for a, b in both]) == pytest.approx(record.metrics["test/accuracy"])


def test_a_cross_validation_lists_the_verdicts_behind_its_accuracy(run):
    record, rows = read_record(run / RESULT), rows_of(run / "cross_validation.csv")
    assert np.mean([row["same"] == row["accepted"] for row in rows]) == pytest.approx(record.metrics["test/accuracy"])
    assert all((float(row["probability"]) >= 0.5) == (row["accepted"] == "1") for row in rows)
    assert {"Negatives", "Hard negatives", "Identities"} <= dict(record.summary).keys()


def test_rare_positives_show_in_the_summary_and_the_threshold_against_hard_negatives_is_no_looser(
    train, photos, write_pairs, tmp_path, no_figures
):
    root, people = photos
    negatives = [(own[photo], other[photo], 0) for own, other in combinations(people, 2) for photo in range(4)]
    table = write_pairs(tmp_path / "pairs.csv", people, negatives)
    folder, record = train(*SHORT, "method=pca", f'data.root="{root}"', f"data.pairs='{table}'")
    errors = Counter(row["same"] for row in rows_of(folder / "cross_validation.csv") if row["same"] != row["accepted"])
    assert dict(record.summary)["Errors"] == (
        f"{errors['0']} of 288 negative pairs accepted, {errors['1']} of 24 positive pairs rejected. "
        "Rejecting every pair would score 92.3%"
    )
    model = suite.load(folder)
    assert model.threshold_for(against="hard") < model.threshold


def test_test_pairs_without_a_positive_give_the_figures_that_they_can(train, photos, tmp_path, no_figures):
    root, people = photos
    (tmp_path / "test.csv").write_text(f"first,second,same\n{people[0][0]},{people[1][0]},no\n")
    _, record = train(*SHORT, "method=pca", f'data.root="{root}"', f"data.test_pairs='{tmp_path}/test.csv'")
    assert "test/hard_threshold_far" in record.metrics and "test/hard_threshold_frr" in record.unavailable
    assert "0% of these pairs match, unlike the share" in dict(record.summary)["Errors"]


def test_figures_that_show_images_stay_in_the_runs_folder(finished):
    run, logged = finished
    assert {path.stem for path in run.glob("*.png")} - set(logged) == {
        "contact_sheet",
        "false_accepts",
        "false_rejects",
    }
    record = read_record(run / RESULT)
    assert "photos" not in json.dumps([record.settings, record.facts])


def test_a_moved_model_scores_two_images_without_the_training_libraries(run, photos, tmp_path):
    (tmp_path / "moved").mkdir()
    shutil.copy(run / "model.safetensors", tmp_path / "moved")
    shutil.copy(photos[0] / photos[1][0][0], tmp_path / "=1+1.png")
    script = (
        "import sys; from suite.predict import main; main(['moved', '=1+1.png', '=1+1.png']);"
        "print({'lightning', 'hydra', 'matplotlib', 'scipy', 'sklearn', 'torchmetrics', 'pandas'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    header, row, imported = printed.stdout.splitlines()
    assert (header, imported) == ("first,second,distance,probability,same,outside", "set()")
    assert row.startswith("'=1+1.png,'=1+1.png,0,") and row.endswith(",1,0")


def test_paths_pil_images_and_arrays_score_alike_and_each_is_embedded_once(run, photos):
    model, paths, embedded = suite.load(run), [photos[0] / own[0] for own in photos[1]], []
    by_path = model.compare(paths[0], paths)
    opened = [Image.open(path) for path in paths]
    for images in (opened, np.stack(opened), [str(path) for path in paths]):
        torch.testing.assert_close(model.compare(images[0], images), by_path)
    torch.testing.assert_close(model.compare(paths[0], iter(paths)), by_path)
    model.embedder.register_forward_hook(lambda module, inputs, output: embedded.append(len(output)))
    assert len(model.compare(paths * 100, paths[::-1] * 100).same) == 1200 and embedded == [16]


def test_options_move_the_threshold_and_the_probabilities(run, table, tmp_path):
    def scored(*options):
        predict(run, table, "-o", tmp_path / "out.csv", "--overwrite", *options)
        return np.array([[float(row["probability"]), int(row["same"])] for row in rows_of(tmp_path / "out.csv")]).T

    (usual, accepted), (rare, accepted_if_rare) = scored(), scored("--positive-share", "0.01")
    assert suite.load(run).positive_share == 0.5
    assert rare == pytest.approx(0.01 * usual / (0.01 * usual + 0.99 * (1 - usual)), abs=1e-4)
    assert np.array_equal(accepted_if_rare, rare >= 0.5) and accepted_if_rare.sum() < accepted.sum()
    assert scored("--against", "hard")[1].sum() < accepted.sum() < scored("--false-accept-rate", "0.6")[1].sum()
    with pytest.raises(SystemExit, match=r"Too few pairs to support a false-accept rate of 0\.001"):
        scored("--false-accept-rate", "0.001")
    with pytest.raises(SystemExit, match=r"write 0\.01 for 1%"):
        scored("--positive-share", "1")


def test_a_folder_is_embedded_one_row_an_image(run, photos, tmp_path, capsys):
    root, people = photos
    predict(run, root / "person 3", "-o", tmp_path / "embeddings.csv", "--against", "hard")
    assert f"distance of {suite.load(run).threshold_for(against='hard'):.4g}." in capsys.readouterr().err
    rows = [list(row.values()) for row in rows_of(tmp_path / "embeddings.csv")]
    assert [f"person 3/{row[0]}" for row in rows] == people[3]
    first, second = np.array([row[1:] for row in rows[:2]], dtype=float)
    expected = suite.load(run).compare(root / people[3][0], root / people[3][1]).distance.item()
    assert np.linalg.norm(first - second) == pytest.approx(expected, rel=1e-5)


def test_files_that_are_not_embedded_are_named(run, write_people, tmp_path, capsys):
    write_people(tmp_path / "new", 1, 2)
    (tmp_path / "new/scan.pdf").write_bytes(b"%PDF-1.4")
    predict(run, tmp_path / "new", "-o", tmp_path / "embeddings.csv")
    assert "passed over: 1 (scan.pdf)" in capsys.readouterr().err


def test_a_missing_file_points_to_the_option_for_the_folder(run, tmp_path):
    (tmp_path / "pairs.csv").write_text("first,second\ngone.png,gone.png\n")
    with pytest.raises(SystemExit, match=r"(?s)row 2: there is no gone\.png.*name it with --root"):
        predict(run, tmp_path / "pairs.csv")


def test_no_input_and_no_earlier_output_is_lost(run, photos, table, tmp_path):
    image, earlier = photos[0] / photos[1][0][0], tmp_path / "earlier.csv"
    earlier.write_text("kept")
    (tmp_path / "link.csv").symlink_to(table)
    before = [path.read_bytes() for path in (table, image, earlier)]
    kept = ("model.safetensors", "config.yaml", "cross_validation.csv")
    for out in (table, tmp_path / "link.csv", image, *(run / name for name in kept)):
        with pytest.raises(SystemExit, match="one of the inputs"):
            predict(run, table, "-o", out, "--overwrite")
    with pytest.raises(SystemExit, match="add --overwrite"):
        predict(run, table, "-o", earlier)
    with pytest.raises(SystemExit, match="writes CSV"):
        predict(run, table, "-o", tmp_path / "scores.xlsx")
    (tmp_path / "broken.png").write_text("no image")
    with pytest.raises(SystemExit, match=r"broken\.png"):
        predict(run, image, tmp_path / "broken.png", "-o", earlier, "--overwrite")
    assert [path.read_bytes() for path in (table, image, earlier)] == before
    assert not list(tmp_path.glob(".*"))


def test_a_cross_validation_that_was_interrupted_ends_with_the_same_result(
    train, attempt, photos, no_figures, monkeypatch
):
    monkeypatch.setattr("suite.core.runs.training.CHECKPOINT_TIME_SHARE", 1e9)
    settings = [*SHORT, "method=siamese", f'data.root="{photos[0]}"', "trainer.max_epochs=2"]
    _, undisturbed = train(*settings)

    def stop_in_second_fold(self, trainer, *_):
        if (self.path.stem, trainer.current_epoch) == ("fold-2", 1):
            raise Interrupted(130)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(Progress, "on_train_batch_start", stop_in_second_fold)
        attempt(*settings, "overwrite=true")
    _, resumed = train(*settings)
    assert (resumed.metrics, resumed.facts) == (undisturbed.metrics, undisturbed.facts)
