import csv
import json
import shutil
import subprocess
import sys

import pytest
import torch
import yaml
from PIL import Image

import suite
from suite.verification.methods.siamese import Siamese

RUN = ["data=digits", "method=vervat", "data.labeled=40", "trainer.max_epochs=2"]


def test_a_run_leaves_its_result_config_model_curves_and_figures(train):
    folder, _ = train(*RUN)
    names = {"result.json", "config.yaml", "model.safetensors", "metrics.csv"}
    assert {path.name for path in folder.glob("[!.]*")} == names | {"learning_curves.png", "roc.png", "distances.png"}
    result = json.loads((folder / "result.json").read_text())
    assert result["format"] == 1
    assert result["config"] == yaml.safe_load((folder / "config.yaml").read_text())
    metrics = result["metrics"]
    assert 0 < metrics["test/accuracy_low"] < metrics["test/accuracy"] < metrics["test/accuracy_high"] < 1
    assert metrics["test/accuracy"] <= metrics["test/oracle_accuracy"]
    with (folder / "metrics.csv").open() as file:
        assert [row["epoch"] for row in csv.DictReader(file) if float(row["train/spread"]) > 0] == ["1", "2"]


def test_the_same_seed_gives_the_same_result_and_another_seed_another(train, no_figures):
    first, again, other = (train(*RUN, f"seed={seed}", "overwrite=true")[1] for seed in (3, 3, 4))
    assert (first.metrics, first.facts) == (again.metrics, again.facts)
    assert first.facts["threshold"] != other.facts["threshold"]


def test_gradients_can_be_clipped_under_mixed_precision(train, no_figures):
    mixed = [*RUN, "trainer.max_epochs=1", "trainer.precision=bf16-mixed", "method.weight_decay=0"]
    folders = [train(*mixed, f"trainer.gradient_clip_val={limit}")[0] for limit in ("1e-15", "null")]
    # Batch norm's scale starts at 1.
    clipped, free = ((suite.load(folder).embedder.blocks[0].norm.weight - 1).abs().max() for folder in folders)
    assert clipped < 1e-6 < 1e-3 < free


def test_a_validation_run_reports_no_test_figure(train, no_figures):
    assert {name.split("/")[0] for name in train(*RUN, "data.fold=2")[1].metrics} == {"val"}


def test_too_few_negatives_give_not_enough_data(train, no_figures, small_data):
    _, record = train("experiment=lfw_pca", *small_data["lfw"])
    assert record.unavailable == {"test/tar_at_far_1": "not enough data"}
    assert "test/tar_at_far_1" not in record.metrics


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["method.learning_rate=1e30", "encoder.unit_length=false"], "diverged"),
        (["method.alpha=1", "method.learning_rate=0.02", "trainer.max_epochs=6"], "collapsed"),
        (["encoder.channels=[4,4,4,4]"], "halves a 8x8 image"),
    ],
)
def test_a_broken_training_fails_and_leaves_no_result(attempt, tmp_path, overrides, message):
    outcome = attempt(*RUN, *overrides)
    assert outcome.status == "failed" and message in outcome.message
    assert not list(tmp_path.rglob("result.json"))


def test_the_epoch_with_the_lowest_loss_is_kept(train, no_figures, monkeypatch):
    loss, finish_epoch, biases = Siamese.loss, Siamese.finish_epoch, []

    def remember(self):
        biases.append(self.encoder.linear.bias.detach().clone())
        return finish_epoch(self)

    monkeypatch.setattr(Siamese, "loss", lambda self, batch: loss(self, batch) + 10 * (self.current_epoch != 1))
    monkeypatch.setattr(Siamese, "finish_epoch", remember)
    folder, _ = train("data=digits", "method=siamese", "trainer.max_epochs=3")
    assert [torch.equal(suite.load(folder).embedder.linear.bias, bias) for bias in biases] == [False, True, False]


def test_a_moved_model_scores_images_without_lightning(train, no_figures, tmp_path):
    shutil.move(train(*RUN)[0], tmp_path / "moved")
    Image.linear_gradient("L").save(tmp_path / "image.png")
    script = (
        "import sys, suite; from PIL import Image; model = suite.load('moved'); image = Image.open('image.png');"
        "distances = model(model.preprocess(image, image), model.preprocess(image, image.rotate(90)));"
        "print((distances > 1e-4).tolist(), {'lightning', 'wandb', 'hydra'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert printed.stdout == "[False, True] set()\n", printed.stderr
