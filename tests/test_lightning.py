"""Every network method under a stock Trainer."""

import csv
import pickletools
import zipfile
from pathlib import Path

import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import suite
from suite import verification, weak
from suite.core.errors import SuiteError

pytestmark = pytest.mark.filterwarnings("ignore:::lightning")
DIGITS = ["data.labeled=320", "encoder.dim=32", "data.batch_pairs=128"]
TOY = ["data.events=4000", "data.bins=7", "replicas=3"]
NETWORKS = {
    **{f"digits_{name}": DIGITS for name in ("vervat", "seven", "ddml", "pseudo_label", "ae_siamese", "siamese")},
    **{f"toy_{name}": TOY for name in ("fsc", "wsc", "adversarial_wsc", "conditional_wsc", "cwola", "robust_wsc")},
}
PAIR_METHODS = ["VerVAT", "SEVEN", "DDML", "PseudoLabel", "AutoencoderSiamese", "Siamese"]
EPOCHS = 5


def trainer(**options):
    quiet = {"logger": False, "enable_checkpointing": "callbacks" in options, "enable_progress_bar": False}
    return Trainer(**{"accelerator": "cpu", "enable_model_summary": False, **quiet, **options})


def pickled_classes(checkpoint):
    with zipfile.ZipFile(checkpoint) as archive:
        content = archive.read(next(name for name in archive.namelist() if name.endswith("data.pkl")))
    return {name.split()[0].split(".")[0] for code, name, _ in pickletools.genops(content) if code.name == "GLOBAL"}


@pytest.mark.parametrize("accelerator", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("experiment", NETWORKS)
def test_it_fits_validates_tests_predicts_and_loads(tmp_path, experiment, accelerator):
    module, data = suite.build(f"experiment={experiment}", "budget=quick", *NETWORKS[experiment])
    (untrained,) = trainer().test(module, data, verbose=False)
    saver, logger = ModelCheckpoint(tmp_path, monitor="val/auc", mode="max", save_last=True), CSVLogger(tmp_path)
    stoppers = [EarlyStopping(curve, patience=9) for curve in ("train/loss", "val/loss") if accelerator == "cpu"]
    callbacks = [saver, *stoppers]
    own = trainer(
        max_epochs=EPOCHS,
        callbacks=callbacks,
        logger=logger,
        accelerator=accelerator,
        devices=1,
        inference_mode=accelerator == "cpu",
    )
    own.fit(module, data)

    rows = list(csv.DictReader((Path(logger.log_dir) / "metrics.csv").read_text().splitlines()))
    for curve in ("train/loss", "val/loss", "val/auc"):
        assert [int(row["epoch"]) for row in rows if row[curve]] == list(range(EPOCHS))
    assert own.validate(module, data, verbose=False)[0]["val/auc"] > 0.5
    (tested,) = own.test(module, data, verbose=False)
    assert tested["test/auc"] > untrained["test/auc"] and tested["test/accuracy"] > 0.75

    predicted = torch.cat(own.predict(module, data))
    truth = data.split.held_out.labels if "toy" in experiment else ~data.split.evaluation.same
    assert roc_auc_score(truth, predicted) == pytest.approx(tested["test/auc"], abs=0.01)

    own.save_checkpoint(tmp_path / "end.ckpt")
    assert pickled_classes(tmp_path / "end.ckpt") <= {"torch", "collections"}
    loaded = type(module).load_from_checkpoint(tmp_path / "end.ckpt")
    torch.testing.assert_close(
        torch.cat(trainer().predict(loaded, data)), predicted, atol=0.02 * (accelerator != "cpu"), rtol=0
    )
    assert own.test(loaded, data, verbose=False) == [tested]
    best = type(module).load_from_checkpoint(saver.best_model_path)
    assert own.validate(best, data, verbose=False)[0]["val/auc"] == pytest.approx(saver.best_model_score.item())


@pytest.fixture(scope="module")
def own_pairs():
    """A training set with a label on every third pair, sorted so that some batches hold none, and a test set."""
    digits, generator = load_digits(), torch.Generator().manual_seed(0)
    images, labels = torch.tensor(digits.images[:, None] / 16).float(), torch.tensor(digits.target)

    def pairs(rows):
        first = rows[labels[rows].argsort(stable=True)]
        second = torch.where(
            torch.rand(len(rows), generator=generator) < 0.5, first.roll(1), first.roll(len(rows) // 2)
        )
        order = torch.randperm(len(rows), generator=generator)
        return images[first[order]], images[second[order]], (labels[first] == labels[second])[order].long()

    first, second, same = pairs(torch.arange(1200))
    same[400:] = -1
    return TensorDataset(first, second, same), TensorDataset(*pairs(torch.arange(1200, 1797)))


def own_encoder():
    return nn.Sequential(nn.Flatten(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 16))


@pytest.mark.parametrize("name", PAIR_METHODS)
def test_it_takes_any_encoder_and_a_loader_of_ones_own(tmp_path, own_pairs, name):
    torch.manual_seed(0)
    training, test = (DataLoader(pairs, batch_size=50) for pairs in own_pairs)
    kind = getattr(verification, name)
    module = kind(own_encoder(), learning_rate=3e-3)
    (untrained,) = trainer().test(module, test, verbose=False)
    own = trainer(max_epochs=8)
    own.fit(module, training)
    (tested,) = own.test(module, test, verbose=False)
    assert tested["test/auc"] > untrained["test/auc"] + 0.02 and tested["test/accuracy"] > 0.8

    own.save_checkpoint(tmp_path / "own.ckpt")
    with pytest.raises(SuiteError, match="encoder="):
        kind.load_from_checkpoint(tmp_path / "own.ckpt")
    loaded = kind.load_from_checkpoint(tmp_path / "own.ckpt", encoder=own_encoder())
    assert (loaded.learning_rate, loaded.threshold) == (3e-3, module.threshold)
    first, second, _ = own_pairs[1].tensors
    distances = torch.cat(own.predict(loaded, DataLoader(TensorDataset(first, second), batch_size=100)))
    torch.testing.assert_close(distances, module(first, second))
    continued = trainer(max_epochs=9)
    continued.fit(kind(own_encoder()), training, ckpt_path=tmp_path / "own.ckpt")
    assert continued.global_step > own.global_step


def test_the_test_pairs_labels_never_set_the_threshold(own_pairs):
    module, own = verification.Siamese(own_encoder()), trainer(max_steps=30)
    own.fit(module, DataLoader(own_pairs[0], batch_size=50))
    first, second, same = own_pairs[1].tensors
    right, flipped = (
        own.test(module, DataLoader(TensorDataset(first, second, labels), 100), verbose=False)[0]["test/accuracy"]
        for labels in (same, 1 - same)
    )
    assert right + flipped == pytest.approx(1) and right > 0.7


def test_a_label_that_is_none_of_the_three_is_refused(own_pairs):
    first, second, same = own_pairs[1].tensors
    with pytest.raises(SuiteError, match="1, 0, or -1"):
        trainer(max_epochs=1).fit(
            verification.Siamese(own_encoder()), DataLoader(TensorDataset(first, second, 2 * same), 50)
        )


def test_the_classes_pair_up_without_any_config(tmp_path):
    torch.manual_seed(0)
    digits, toy = verification.Digits(batch_pairs=128), weak.Toy(events=4000, bins=7)
    for module, data in (
        (verification.VerVAT(verification.ConvEncoder((1, 8, 8), [8], 16)), digits),
        (weak.AdversarialWSC.for_data(toy, replicas=3, learning_rate=0.03), toy),
    ):
        own = trainer(max_epochs=6)
        own.fit(module, data)
        assert own.test(module, data, verbose=False)[0]["test/auc"] > 0.9


@pytest.mark.parametrize("method", ["pca", "fusion"])
def test_a_method_that_is_not_one_network_is_sent_to_train(method):
    with pytest.raises(SuiteError, match=r"suite\.train"):
        suite.build(f"experiment=digits_{method}")


@pytest.mark.parametrize(
    ("relabel", "message"), [(lambda same: 2 * same - 1, "one kind"), (lambda same: 0 * same - 1, "No training pair")]
)
def test_labels_that_teach_nothing_are_refused(own_pairs, relabel, message):
    first, second, same = own_pairs[1].tensors
    with pytest.raises(SuiteError, match=message):
        trainer(max_epochs=1).fit(
            verification.Siamese(own_encoder()), DataLoader(TensorDataset(first, second, relabel(same)), 50)
        )


def test_the_autoencoder_never_ends_before_it_has_seen_a_label(own_pairs):
    pairs = DataLoader(own_pairs[1], 200)
    own = trainer(
        max_epochs=10, callbacks=[EarlyStopping("train/loss", min_delta=99, patience=1)], enable_checkpointing=False
    )
    own.fit(verification.AutoencoderSiamese(own_encoder()), pairs)
    assert own.current_epoch == 6 + 2
    with pytest.raises(SuiteError, match="before any label"):
        trainer(max_epochs=10, max_steps=4).fit(verification.AutoencoderSiamese(own_encoder()), pairs)


def test_a_method_may_have_an_option_called_threshold():
    module = verification.Siamese(own_encoder())
    module.threshold = 0.9
    assert module.threshold == 0.9
