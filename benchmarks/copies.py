"""Finding copies: how many planted ones are found, how many distinct real images are joined, and what it costs.

The real images are those of the identities that the search was not developed on, as in `outside.py`.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.images import write_photos
from benchmarks.outside import FOLDERS, SUBJECTS, compressed, identities_of, sample
from suite.verification.data.copies.search import read_with_originals
from suite.verification.data.user.sizing import choose_preprocessing
from suite.verification.io.decoding import read_images

# Scale, and JPEG quality.
COPIES = {"quality 70": (1, 70), "quality 20": (1, 20), "half size": (0.5, 70), "quarter size": (0.25, 70)}
EACH, PLANTED_SHARE = 100, 0.01


def measure(count: int = 100_000) -> dict[str, float]:
    figures = {}
    for name in FOLDERS:
        if paths := [path for own in identities_of(name)[1::2] for path in own]:
            figures |= {f"{name}, {label}": value for label, value in found(paths, SUBJECTS[name] != "faces").items()}
    return figures | cost(count)


def found(paths: list[Path], ink: bool) -> dict[str, float]:
    rows = np.reshape(sample(list(range(len(paths))), np.random.default_rng(0), EACH * len(COPIES)), (-1, EACH))
    copies = [compressed(paths[row], *how) for own, how in zip(rows, COPIES.values(), strict=True) for row in own]
    images, originals = read_with_originals([*paths, *copies], choose_preprocessing(paths, len(paths), None, ink, None))
    hits = (originals[len(paths) :].reshape(rows.shape) == originals[rows]).mean(axis=1)
    distinct = len({image.tobytes() for image in images[: len(paths)]})
    figures = {f"{kind}: % found": 100 * share for kind, share in zip(COPIES, hits, strict=True)}
    return figures | {f"of {distinct:,} distinct images: joined": distinct - len(set(originals[: len(paths)]))}


def cost(count: int) -> dict[str, float]:
    """On the photos of `images.py`, against reading them alone."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = write_photos(Path(scratch), range(count - (planted := int(PLANTED_SHARE * count))))
        sources = [*paths, *(compressed(path, 0.75, 70) for path in paths[:planted])]
        preprocessing, clocks = choose_preprocessing(paths, count, None, False, None), [_clocks()]
        read_images(sources, preprocessing)
        clocks.append(_clocks())
        originals = read_with_originals(sources, preprocessing)[1]
        clocks.append(_clocks())
    reading, with_search = np.diff(clocks, axis=0)
    return {
        f"{count:,} images, reading alone: seconds": reading[0],
        f"{count:,} images, added by the search: seconds": with_search[0] - reading[0],
        f"{count:,} images, added by the search: CPU seconds": with_search[1] - reading[1],
        f"{count:,} images with {planted:,} copies: found": count - len(set(originals)),
    }


def _clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()
