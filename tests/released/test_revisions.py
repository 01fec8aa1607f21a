"""A run's name stands for its numbers: neither may change without the other."""

import csv
import re
from importlib.resources import files

import pytest

from suite.core.cli.composition import packaged
from suite.core.runs import runner

DIGITS = ["data=digits", "data.labeled=40", "trainer.limit_train_batches=3", "encoder.dim=8"]
TOY = ["data=toy", "data.events=2000", "data.bins=4", "replicas=2"]
# Method -> its data, its revision, the run's name, and its loss in each epoch.
PINNED = {
    "pca": (DIGITS, "05685fb92015", "b276897bc5e1", []),
    "ddml": (DIGITS, "1b1ca20fc18f", "c0806a501ff2", [0.36441, 0.151]),
    "pseudo_label": (DIGITS, "82fd08a91bb4", "9aae257de3c0", [0.14198, 0.11164]),
    "ae_siamese": (DIGITS, "417e7c6d138c", "391c120c6c0d", [3.46005, 0.14705]),
    "seven": (DIGITS, "8c4ac00c9d44", "6fce51691ca2", [0.83647, 0.62166]),
    "vervat": (DIGITS, "5b3d486e7e35", "2af2cc28cb67", [0.1931, 0.10871]),
    "siamese": (DIGITS, "0cd323085cb4", "5635343fc200", [0.1399, 0.04877]),
    "fusion": (DIGITS, "1c0472a1619a", "a30812437230", [5.20919, 5.07722]),
    "fsc": (TOY, "e0cd9085e51c", "47122038cdcd", [0.71505, 0.5637]),
    "wsc": (TOY, "924a2a635abe", "3d1377d89f10", [0.68009, 0.62879]),
    "adversarial_wsc": (TOY, "7076a113617c", "121d5c5174de", [0.682, 0.63149]),
    "conditional_wsc": (TOY, "7076a113617c", "3b69390b9289", [0.68009, 0.62937]),
    "cwola": (TOY, "b14ad161752a", "3ef589b1aa07", [0.70894, 0.66691]),
    "robust_wsc": (TOY, "2", "eec5f435489b", [-0.66535, -0.72117]),
}
# For the methods whose work a loss does not show, with the relative error that other processors may bring.
THRESHOLDS = {"pca": (1.3058, 1e-3), "fusion": (1.2247, 0.03)}


@pytest.mark.parametrize("method", PINNED)
def test_a_methods_numbers_change_only_with_its_revision(train, monkeypatch, tmp_path, method):
    monkeypatch.setattr(runner, "save_figure", lambda figure, path: None)
    data, revision, name, expected = PINNED[method]
    fixed = ["trainer.max_epochs=2", "trainer.precision=32-true", f"paths.cache='{tmp_path}'"]
    folder, record = train(*data, f"method={method}", *fixed)
    assert record.method_source == revision, "A new revision needs its name and its losses pinned here."
    assert record.run == name, "This would rename users' runs. List a new key in its class's `later_arguments`."

    advice = f"The numbers of {method} have changed: raise its `revision`, and pin the new ones here."
    curves = folder / "metrics.csv"
    rows = csv.DictReader(curves.read_text().splitlines()) if curves.exists() else []
    assert [float(row["train/loss"]) for row in rows] == pytest.approx(expected, rel=1e-3), advice
    if method in THRESHOLDS:
        assert record.facts["threshold"] == pytest.approx(*THRESHOLDS[method]), advice


def test_every_packaged_method_class_is_pinned():
    def own_class(method):
        return re.findall(r"_target_: (\S+)", (files("suite.conf") / f"method/{method}.yaml").read_text())

    # The search has no loss to log, and is pinned in its own tests.
    assert [method for method in packaged("method") if own_class(method) and method not in PINNED] == ["scan"]
