"""What only `fusion` promises. test_every_method.py holds it to the rest."""

import dataclasses
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from suite.core.errors import SuiteError
from suite.verification.data import base
from suite.verification.data.pairs import TrainingSplit, Traits, as_pixels
from suite.verification.fusion import label_free
from suite.verification.methods.fusion import Fusion

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture
def short(small_data):
    return ["data=lfw", "method=fusion", *small_data["lfw"], "trainer.max_epochs=2", "trainer.limit_train_batches=4"]


def weights(folder):
    return load_file(folder / "model.safetensors")


def fit(images, cache, pool=None, mirror=False):
    """Neighbouring images are positive pairs. There is no network, so no Trainer is needed."""
    rows = torch.arange(12).view(6, 2)
    labeled = torch.cat([rows, rows.flatten().roll(1).view(6, 2)])
    split = TrainingSplit(images, labeled, torch.arange(12) < 6, labeled[:0], None, Traits(mirror), pool)
    return Fusion(None, 0, cache, {}, without="contrastive").fit(split, None)


def noisy_twins(count, shape):
    torch.manual_seed(0)
    return (torch.rand(count // 2, *shape).repeat_interleave(2, dim=0) * 230 + torch.rand(count, *shape) * 25).byte()


def test_it_beats_the_papers_methods_and_keeps_up_with_its_best_view(train):
    _, record = train("experiment=digits_fusion", "data.labeled=40", "trainer.max_epochs=3", "data.positive_share=null")
    _, pca = train("experiment=digits_pca", "data.labeled=40")
    views = [record.metrics[f"test/{view}_accuracy"] for view in ("fisher", "contrastive", "diffusion_short")]
    assert record.metrics["test/accuracy"] > max(pca.metrics["test/accuracy"] + 0.1, max(views) - 0.02)
    assert record.metrics["test/accuracy"] > record.metrics["test/oracle_accuracy"] - 0.03
    assert record.metrics["test/log_loss"] < 0.3
    assert sum(record.facts["views"].values()) == pytest.approx(1)


def test_other_labels_reuse_the_label_free_work_and_other_images_do_not(train, short, tmp_path):
    def run(*overrides, cache="shared"):
        return train(*short, "data.fold=0", "overwrite=true", f"paths.cache='{tmp_path / cache}'", *overrides)

    assert not run()[1].facts["label_free_reused"]
    folder, reused = run("data.labeled=all")
    expected = weights(folder)
    _, fresh = run("data.labeled=all", cache="empty")
    assert (reused.facts["label_free_reused"], fresh.facts["label_free_reused"]) == (True, False)
    torch.testing.assert_close(weights(folder), expected, rtol=0, atol=0)
    assert fresh.metrics == reused.metrics
    assert not run("data.fold=1")[1].facts["label_free_reused"]


def test_the_pairing_of_unlabelled_images_moves_only_the_threshold(train, short, monkeypatch):
    folder, honest = train(*short)
    expected, build_split = weights(folder), base.build_split

    def repaired(*arguments):
        split = build_split(*arguments)
        first, second = split.training.unlabeled.T
        training = dataclasses.replace(split.training, unlabeled=torch.stack([first, second.roll(1)], dim=1))
        return dataclasses.replace(split, training=training)

    monkeypatch.setattr(base, "build_split", repaired)
    _, other = train(*short, "overwrite=true")
    torch.testing.assert_close(weights(folder), expected, rtol=0, atol=0)
    assert (other.facts["views"], other.metrics["test/auc"]) == (honest.facts["views"], honest.metrics["test/auc"])
    assert other.facts["threshold"] > honest.facts["threshold"]


@pytest.mark.parametrize("shape", [(1, 8, 8), (3, 20, 14), (1, 8, 300), (3, 200, 160)])
def test_few_images_of_any_shape_work_and_each_is_embedded_on_its_own(tmp_path, shape):
    images = noisy_twins(14, shape)
    fitted = fit(images, tmp_path, mirror=shape[0] == 3)
    assert fitted.out_of_fold.distances[:6].max() < fitted.out_of_fold.distances[6:].min()
    for embedder in (fitted.embedder, *(part.embedder for part in fitted.parts.values())):
        pixels = as_pixels(torch.cat([images[:2].flip(2), torch.zeros_like(images[:1])]))
        torch.testing.assert_close(embedder(pixels)[1:], embedder(pixels[1:]), atol=2e-3, rtol=0)


def test_work_is_fitted_on_a_bounded_sample_of_the_pool_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(label_free, "SAMPLE_IMAGES", 40)
    monkeypatch.setattr(label_free, "BASIS_IMAGES", 30)
    images, pool = noisy_twins(100, (1, 8, 8)), torch.arange(12, 100)
    fitted = fit(images, tmp_path, pool)
    assert fitted.out_of_fold.distances[:6].max() < fitted.out_of_fold.distances[6:].min()
    assert len(fitted.parts["diffusion_short"].embedder.representations.diffusion.points) == 40
    images[:12] = 255 - images[:12]
    assert fit(images, tmp_path, pool.flip(0)).facts["label_free_reused"]
    images[99, 0, 0, 0] += 1
    assert not fit(images, tmp_path, pool).facts["label_free_reused"]


def test_identical_images_give_finite_distances_and_too_few_an_error(tmp_path):
    blank = torch.zeros(14, 1, 8, 8, dtype=torch.uint8)
    assert fit(blank, tmp_path).out_of_fold.distances.isfinite().all()
    with pytest.raises(SuiteError, match="needs 12 training images or more, and has 5"):
        fit(blank, tmp_path, torch.arange(5))


def test_damaged_work_is_named(tmp_path):
    fit(noisy_twins(14, (1, 8, 8)), tmp_path)
    (path,) = Path(tmp_path).glob("fusion-*/model.safetensors")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(SuiteError, match=f"Delete .*{path.parent.name}"):
        fit(noisy_twins(14, (1, 8, 8)), tmp_path)
