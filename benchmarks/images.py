"""A user's folder of 10,000 and of 100,000 colour photos: preparing and training, then scoring with the saved model.

Half of the images are labelled, twenty an identity. The run has the default method and `budget=quick`.
"""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

import suite
from benchmarks.timing import timed

SIDE = 128
IMAGES_AN_IDENTITY = 20


def measure(counts: Sequence[int] = (10_000, 100_000), overrides: Sequence[str] = ()) -> dict[str, float]:
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder, paths = Path(scratch), []
        for count in counts:
            paths += write_photos(folder / "photos", range(len(paths), count))
            settings = ["data.root=photos", "budget=quick", "paths.cache=cache", f"paths.runs={count}", *overrides]
            seconds, gigabytes = timed(folder, "-m", "suite.run", "experiment=images", *settings)
            figures[f"{count:,} images, prepare and train: seconds"] = seconds
            figures[f"{count:,} images, prepare and train: peak GB"] = gigabytes
        (run,) = folder.glob(f"{counts[0]}/*/*")
        figures |= score_many(run, paths[: counts[0]], counts[-1])
        figures["one pair from the command line: seconds"] = timed(folder, "-m", "suite.predict", run, *paths[:2])[0]
        huge = folder / "huge.png"
        Image.new("1", (12_000, 12_000)).save(huge)
        refusal = timed(folder, "-m", "suite.predict", run, paths[0], huge, prints="past the limit", fails=True)
        figures["refusing 144 million pixels: seconds"] = refusal[0]
    return figures


def write_photos(root: Path, numbers: range) -> list[Path]:
    """Each identity is a pattern of colours, and each of its images a noisy copy."""
    paths = []
    for number in numbers:
        identity = number // IMAGES_AN_IDENTITY
        pattern = np.random.default_rng([0, identity]).integers(60, 195, (8, 8, 3))
        noisy = pattern + np.random.default_rng([1, number]).integers(-60, 60, pattern.shape)
        paths.append(root / (f"{identity}" if identity % 2 else "unlabeled") / f"{number}.jpg")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noisy.astype(np.uint8)).resize((SIDE, SIDE), Image.Resampling.BILINEAR).save(paths[-1])
    return paths


def score_many(run: Path, paths: list[Path], pairs: int) -> dict[str, float]:
    model, embedded = suite.load(run), []
    model.embedder.register_forward_hook(lambda module, inputs, output: embedded.append(len(output)))
    first, second = (
        [paths[row] for row in rows] for rows in np.random.default_rng(0).integers(len(paths), size=(2, pairs))
    )
    started = time.perf_counter()
    model.compare(first, second)
    name = f"{pairs:,} pairs of {len(paths):,} images"
    return {
        f"{name}: seconds": time.perf_counter() - started,
        f"{name}: embeddings an image": sum(embedded) / len({*first, *second}),
    }
