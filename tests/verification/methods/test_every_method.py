"""What every method must do. A new YAML in conf/method joins these tests."""

import dataclasses

import pytest
import torch
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score

import suite
from suite.core.build import build
from suite.core.errors import Interrupted
from suite.core.runs.training import Progress
from suite.verification.data import base
from suite.verification.data.pairs import as_pixels
from suite.verification.verifier import score_pairs
from tests.verification.method_names import METHODS

NETWORKS = [name for name in METHODS if name != "pca"]
# An epoch of fusion is 50 steps on any data.
FEW_STEPS = {"fusion": ["trainer.limit_train_batches=4"]}


@pytest.fixture
def short(small_data, no_figures):
    """Five epochs of two steps."""
    return ["data=lfw", *small_data["lfw"], "trainer.max_epochs=5", "data.batch_pairs=80"]


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.mark.parametrize("method", METHODS)
def test_it_learns_to_beat_the_untrained_encoder(train, no_figures, method):
    run = [f"experiment=digits_{method}", "data.labeled=320", "trainer.max_epochs=6", *FEW_STEPS.get(method, [])]
    _, record = train(*run)
    test = build("data", record.config["data"], seed=0).split.evaluation
    torch.manual_seed(0)
    untrained = build("encoder", record.config["encoder"], image_shape=tuple(test.images.shape[1:]))
    before = roc_auc_score(~test.same, score_pairs(untrained, test.images, test.pairs))
    assert record.metrics["test/auc"] > before + (0 if method == "pca" else 0.02)


@pytest.mark.parametrize("data", ["digits", "usps", "lfw", "bhsig", "sonof"])
@pytest.mark.parametrize("method", METHODS)
def test_its_saved_model_repeats_its_accuracy(train, small_data, request, method, data):
    if data != "lfw":
        request.getfixturevalue("no_figures")
    steps = ["trainer.max_epochs=2", *FEW_STEPS.get(method, [])]
    folder, record = train(f"data={data}", f"method={method}", *steps, *small_data[data])
    assert ("test/forgery_far" in record.metrics) == (data in ("bhsig", "sonof"))
    test = build("data", record.config["data"], seed=0).split.evaluation
    model = suite.load(folder)
    accepted = model(*as_pixels(test.images[test.pairs]).unbind(1)) <= model.threshold
    assert (accepted == test.same).float().mean().item() == pytest.approx(record.metrics["test/accuracy"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("share", ["0.5", "null"])
def test_scrambled_test_data_changes_neither_weights_nor_threshold(train, short, monkeypatch, method, share):
    run = [*short, f"method={method}", f"data.positive_share={share}", "trainer.max_epochs=2", "overwrite=true"]
    run += FEW_STEPS.get(method, [])
    folder, honest = train(*run)
    expected, build_split = weights(folder), base.build_split

    def scrambled(*arguments):
        split = build_split(*arguments)
        test = dataclasses.replace(
            split.evaluation, same=split.evaluation.same.roll(1), images=255 - split.evaluation.images
        )
        return dataclasses.replace(split, evaluation=test)

    monkeypatch.setattr(base, "build_split", scrambled)
    _, other = train(*run)
    torch.testing.assert_close(weights(folder), expected, rtol=0, atol=0)
    assert other.facts["threshold"] == honest.facts["threshold"]
    assert other.metrics["test/auc"] != honest.metrics["test/auc"]


@pytest.mark.parametrize("method", NETWORKS)
def test_a_run_resumed_in_each_phase_ends_with_the_same_weights(train, attempt, short, monkeypatch, tmp_path, method):
    run = [*short, f"method={method}", "encoder.dropout=0.1", *FEW_STEPS.get(method, [])]
    # Each has a cache of its own, or fusion would not train again.
    folder, undisturbed = train(*run, f"paths.cache='{tmp_path}/first'")
    run.append(f"paths.cache='{tmp_path}/second'")
    expected, curves = weights(folder), (folder / "metrics.csv").read_text()

    # Of five epochs, three are pre-training.
    stops, started = [1, 3, 4], []

    def stop(self, trainer, module, batch, index):
        started.append((trainer.current_epoch, index))
        if stops and (trainer.current_epoch, index) == (stops[0], 1):
            stops.pop(0)
            raise Interrupted(130)

    monkeypatch.setattr(Progress, "on_train_batch_start", stop)
    monkeypatch.setattr("suite.core.runs.training.CHECKPOINT_TIME_SHARE", 1e9)
    for overwrite in ("true", "false", "false"):
        with pytest.raises(Interrupted):
            attempt(*run, f"overwrite={overwrite}")
    _, resumed = train(*run)
    assert [epoch for epoch, index in started if index == 0] == [0, 1, 1, 2, 3, 3, 4, 4]
    torch.testing.assert_close(weights(folder), expected, rtol=0, atol=0)
    assert (resumed.metrics, (folder / "metrics.csv").read_text()) == (undisturbed.metrics, curves)


@pytest.mark.gpu
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("precision", ["32-true", "auto"])
def test_a_gpu_gives_nearly_the_cpus_result(train, method, precision):
    run = ["data=digits", f"method={method}", "data.labeled=640", "overwrite=true"]
    _, on_cpu = train(*run, "trainer.precision=32-true")
    _, on_gpu = train(*run, "trainer.accelerator=cuda", f"trainer.precision={precision}")
    assert on_gpu.hardware["device"] == "cuda"
    assert on_gpu.metrics["test/auc"] == pytest.approx(on_cpu.metrics["test/auc"], abs=0.02)
    assert on_gpu.metrics["test/accuracy"] == pytest.approx(on_cpu.metrics["test/accuracy"], abs=0.04)


@pytest.mark.gpu
@pytest.mark.parametrize("method", NETWORKS)
def test_no_gpu_step_waits_for_the_host(train, monkeypatch, method):
    run = ["data=digits", "data.labeled=40", "trainer.max_epochs=5", "data.batch_pairs=400", "encoder.dim=16"]
    checked = []

    def forbid_waiting(self, trainer, *_):
        # An epoch's first step may set things up.
        if trainer.fit_loop.epoch_loop.batch_idx > 0:
            checked.append(trainer.global_step)
            torch.cuda.set_sync_debug_mode("error")

    monkeypatch.setattr(Progress, "on_train_batch_start", forbid_waiting)
    monkeypatch.setattr(Progress, "on_train_batch_end", lambda *_: torch.cuda.set_sync_debug_mode("default"))
    try:
        train(*run, f"method={method}", "trainer.accelerator=cuda", *FEW_STEPS.get(method, []))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert len(checked) == 15
