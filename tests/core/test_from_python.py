import csv
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hydra import initialize
from hydra.core.global_hydra import GlobalHydra
from lightning.pytorch.callbacks import (
    EarlyStopping,
    GradientAccumulationScheduler,
    LearningRateMonitor,
    ModelCheckpoint,
)
from lightning.pytorch.loggers import CSVLogger
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from torch.utils.data import TensorDataset

import suite
from suite.core.errors import SuiteError
from suite.core.runs import runner

IMAGES = ["experiment=images", "method=pca"]
EVENTS = ["experiment=events", "method=wsc", "data.z=mass", "data.bins=6", "data.label=label", "replicas=2"]
SIAMESE = ["experiment=digits_siamese", "trainer.max_epochs=6"]
NEVER_IMPROVES = {"monitor": "train/loss", "min_delta": 10, "patience": 1}


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "save_figure", lambda figure, path: None)
    paths = [f"paths.runs={tmp_path}/runs", f"paths.cache={tmp_path}/cache"]
    return lambda *settings, **data: suite.train("budget=quick", "trainer.accelerator=cpu", *paths, *settings, **data)


@pytest.fixture(scope="module")
def digits():
    digits = load_digits()
    return np.round(digits.images[:200] * 255 / 16).astype(np.uint8), digits.target[:200]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    label = rng.random(2000) < 0.3
    mass = np.where(label, rng.normal(125, 3, 2000), rng.uniform(100, 160, 2000))
    return pd.DataFrame({"a": rng.normal(2 * label), "b": rng.normal(label), "mass": mass, "label": label})


def curves(folder):
    return list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))


def test_images_in_any_container_give_the_run_that_their_files_give(train, digits, tmp_path):
    images, labels = digits
    run = train(*IMAGES, images=images, labels=labels)
    assert not (tmp_path / "cache").exists()
    assert run.metrics["test/auc"] > 0.7 and "Accuracy" in repr(run)
    assert run.model.compare(images[0], images[10]).distance < run.model.compare(images[0], images[1]).distance

    tensors = torch.from_numpy(images[:, None] / 255)
    for given in (
        {"images": [Image.fromarray(image) for image in images], "labels": pd.Series(labels, dtype=float)},
        {"images": TensorDataset(tensors, torch.from_numpy(labels))},
        {"images": iter(tensors), "labels": map(str, labels)},
    ):
        assert train(*IMAGES, **given).folder == run.folder
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (tmp_path / f"photos/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / f"photos/{label}/{number:03}.png")
    assert train(*IMAGES, f"data.root={tmp_path}/photos").folder == run.folder


@pytest.mark.parametrize("mark", [None, np.nan, -1, "nan"])
def test_an_image_may_have_no_label(train, digits, mark):
    images, labels = digits
    assert train(*IMAGES, images=images, labels=[*labels[:150], *[mark] * 50]).facts["unlabeled_images"] == 50


def test_a_data_frame_gives_the_run_that_its_file_gives(train, frame, tmp_path):
    given = frame.sample(frac=1, random_state=0).astype(
        {"a": object, "b": ">f8", "label": pd.CategoricalDtype([True, False])}
    )
    run = train(*EVENTS, "trainer.max_epochs=2", events=given)
    assert run.metrics["test/auc"] > 0.9
    assert roc_auc_score(frame["label"], run.model.predict(frame)["score"]) > 0.9
    frame.to_parquet(tmp_path / "events.parquet")
    assert train(*EVENTS, "trainer.max_epochs=2", f"data.files={tmp_path}/events.parquet").folder == run.folder


def test_mistakes_are_exceptions_that_name_their_cause(train, digits, frame):
    images, labels = digits
    for settings, data, message in [
        (["experiment=digits_vervta"], {}, "Did you mean 'digits_vervat'"),
        (["study=table1"], {}, "sweep"),
        ([*SIAMESE, "method.margin=-1"], {}, "greater than 0"),
        (SIAMESE, {"images": images}, "takes no images="),
        (SIAMESE, {"callbacks": ["stop"]}, "not a Lightning callback"),
        (IMAGES, {"images": images, "labels": labels[1:]}, "200 images and 199 labels"),
        (IMAGES, {"images": images}, "No image has a label"),
        (IMAGES, {"images": images, "labels": labels % 2}, "Too few identities"),
        (IMAGES, {"images": images - 128.0, "labels": labels}, "values run from"),
        (IMAGES, {"images": images.astype(np.uint16), "labels": labels}, "white 1"),
        ([*SIAMESE, "data.labeled=40"], {"callbacks": EarlyStopping("val/auc")}, "no validation data"),
        (EVENTS, {"events": frame, "callbacks": EarlyStopping("held_out/accuracy")}, "must choose nothing"),
        (EVENTS, {"events": frame.drop(columns="mass")}, "no column 'mass'"),
        (EVENTS, {"events": frame.assign(a=frame["a"].mask(frame["b"] > 2, -999))}, "data.missing=-999"),
        ([*EVENTS, "data.files=x.csv"], {"events": frame}, "not both"),
    ]:
        with pytest.raises(SuiteError, match=message):
            train(*settings, **data)


def test_callbacks_and_a_logger_are_passed_on_as_objects(train, tmp_path):
    logger = CSVLogger(tmp_path / "logs")
    stopped = train(*SIAMESE, callbacks=[EarlyStopping(**NEVER_IMPROVES)], logger=logger)
    assert len(curves(stopped.folder)) == 2
    assert sum(bool(row["train/loss"]) for row in curves(tmp_path / "logs/lightning_logs/version_0")) == 2
    assert len(curves(train(*SIAMESE, callbacks=EarlyStopping(**NEVER_IMPROVES | {"patience": 2})).folder)) == 3


def test_callbacks_and_a_logger_are_passed_on_as_settings(train, tmp_path):
    stopping = "+trainer.callbacks=[{_target_: lightning.pytorch.callbacks.EarlyStopping, monitor: val/auc, "
    stopping += "min_delta: 10, patience: 1}]"
    logger = f"+trainer.logger={{_target_: lightning.pytorch.loggers.CSVLogger, save_dir: '{tmp_path}/logs'}}"
    run = train(*SIAMESE, stopping, logger)
    assert [float(point["val/auc"]) > 0.8 for point in curves(run.folder)] == [True, True]
    assert curves(tmp_path / "logs/lightning_logs/version_0")
    assert train(*SIAMESE, stopping).folder == run.folder


def test_a_validation_runs_last_point_is_its_result(train):
    run = train("experiment=toy_wsc", "data.events=3000", "replicas=2", "trainer.max_epochs=2", "data.tuning=true")
    assert float(curves(run.folder)[-1]["val/auc"]) == pytest.approx(run.metrics["val/auc"])


def test_it_runs_inside_another_hydra_application(train):
    with initialize(version_base="1.3"):
        callers = GlobalHydra.instance().hydra
        assert train("experiment=digits_pca").metrics
        assert GlobalHydra.instance().hydra is callers


def test_importing_the_suite_imports_no_library_and_it_lists_its_commands(command):
    code = "import sys, suite, suite.verification, suite.weak; print({'torch', 'numpy', 'hydra'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
    listed = command("suite")
    assert listed.returncode == 0 and all(f"suite.{name} " in listed.stdout for name in ("run", "predict", "report"))


def test_a_callback_counts_by_its_arguments_and_starts_each_run_afresh(train):
    short = ["experiment=digits_siamese", "trainer.max_epochs=1"]
    assert len({train(*short, callbacks=GradientAccumulationScheduler({0: n})).folder for n in (1, 4, 4)}) == 2
    reused = EarlyStopping(**NEVER_IMPROVES)
    assert [len(curves(train(*SIAMESE, f"seed={seed}", callbacks=reused).folder)) for seed in (0, 1)] == [2, 2]


def test_folds_neither_log_nor_save_through_the_users_callbacks(train, digits, tmp_path):
    saver, logger = ModelCheckpoint(monitor="train/loss"), CSVLogger(tmp_path / "logs")
    short = ["experiment=images", "method=siamese", "trainer.max_epochs=1"]
    run = train(*short, images=digits[0], labels=digits[1], callbacks=[saver, LearningRateMonitor()], logger=logger)
    assert run.facts["cross_validated"]
    assert saver.best_model_score.item() == pytest.approx(float(curves(run.folder)[0]["train/loss"]))


def test_a_folder_of_ones_own_configs_is_found(train, tmp_path):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    own = "# @package _global_\ndefaults: [override /data: digits, override /method: pca]\nseed: 7"
    (tmp_path / "mine/experiment/own.yaml").write_text(own)
    assert "seed7" in train("experiment=own", config_dir=tmp_path / "mine").folder.name
