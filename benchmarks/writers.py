"""BHSig260 Hindi laid out as a user's folder: what a run reports, and what its model does on unseen writers.

125 random writers give the 3,000 images of the folder, and the other 35 are scored with the saved model. The only
setting is `data.ink=true`. It needs $SUITE_DATA/bhsig260/hindi/bhh_001/bhh_001_g_01.png and so on.
"""

import csv
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import suite
from benchmarks.suite_side import finished_run
from suite.core.runs.record import RESULT, read_record

TRAINING_WRITERS, LABELED_WRITERS, LABELED_PAIRS, UNSEEN_PAIRS = 125, 10, 80, 4000
LAYOUTS = ("ten writers", "80 pairs")


def measure(seed: int = 0, layouts: Sequence[str] = LAYOUTS, overrides: Sequence[str] = ()) -> dict[str, float]:
    source = Path(os.environ.get("SUITE_DATA", "."), "bhsig260", "hindi")
    folders = sorted(source.glob("bhh_???"))
    if not folders:
        print(f"  skipped, since {source} holds no writers")
        return {}
    rng = np.random.default_rng(seed)
    writers = [sorted(folders[row].glob("*.png")) for row in rng.permutation(len(folders))]
    training, unseen = writers[:TRAINING_WRITERS], writers[TRAINING_WRITERS:]
    table = draw_pairs(training, LABELED_PAIRS, rng)
    first, second, same = zip(*draw_pairs(unseen, UNSEEN_PAIRS, rng), strict=True)
    forgeries = [(own[0], path) for own in unseen for path in Path(f"{own[0].parent}_forg").glob("*.png")]
    genuine, forged = zip(*forgeries, strict=True)

    figures = {}
    for layout in layouts:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "signatures")
            settings = [f"data.root='{root}'", "data.ink=true", f"paths.runs='{scratch}/runs'", *overrides]
            if layout == "ten writers":
                lay_out(root, training, LABELED_WRITERS)
            else:
                lay_out(root, training, 0)
                settings.append(f"data.pairs='{write_table(root, table)}'")
            run = finished_run("experiment=images", *settings)
            reported, model = read_record(run / RESULT).metrics, suite.load(run)
        for name in ("accuracy", "accuracy_low", "accuracy_high"):
            figures[f"{layout}: reported {name}"] = reported[f"test/{name}"]
        figures[f"{layout}: accuracy on unseen writers"] = np.mean(model.compare(first, second).same.numpy() == same)
        figures[f"{layout}: their skilled forgeries accepted"] = model.compare(genuine, forged).same.numpy().mean()
    return figures


def draw_pairs(writers: list[list[Path]], count: int, rng: np.random.Generator) -> list[tuple[Path, Path, bool]]:
    """Every other pair is positive."""
    pairs = []
    for number in range(count):
        one, other = rng.choice(len(writers), 2, replace=False)
        first, second = rng.choice(len(writers[one]), 2, replace=False)
        same = number % 2 == 0
        pairs.append((writers[one][first], writers[one if same else other][second], same))
    return pairs


def lay_out(root: Path, writers: list[list[Path]], labeled: int) -> None:
    for number, paths in enumerate(writers):
        folder = root / (paths[0].parent.name if number < labeled else "unlabeled")
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.copy2(path, folder)


def write_table(root: Path, pairs: list[tuple[Path, Path, bool]]) -> Path:
    path = root.with_name("pairs.csv")
    rows = [(f"unlabeled/{first.name}", f"unlabeled/{second.name}", same) for first, second, same in pairs]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("first", "second", "same"), *rows])
    return path
