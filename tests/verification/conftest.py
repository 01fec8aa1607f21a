"""Small generated data sets in the layouts that users have."""

import csv

import numpy as np
import pytest
from PIL import Image, ImageDraw

from suite.verification import pipeline


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes three quarters of a small run's time."""
    for name in ("_plots", "picture_sheets"):
        monkeypatch.setattr(pipeline, name, lambda *_: {})


def lfw_rows(prefix, people):
    matched = [(f"{prefix}_{person}", 1, 2) for person in range(people)]
    mismatched = [(f"{prefix}_{person}", 3, f"{prefix}_other_{person}", 1) for person in range(people)]
    return matched, mismatched


@pytest.fixture(scope="session")
def write_lfw():
    def write_lfw(root, folder="lfw-deepfunneled", kaggle=False, people=(80, 20)):
        rng = np.random.default_rng(0)
        root.mkdir(parents=True, exist_ok=True)
        for side, count in zip(("Train", "Test"), people, strict=True):
            matched, mismatched = lfw_rows(side, count)
            for name, _, other, _ in mismatched:
                for person, photos in ((name, 3), (other, 1)):
                    face = rng.uniform(40, 215, (10, 10))
                    (root / folder / person).mkdir(parents=True)
                    for number in range(1, photos + 1):
                        image = Image.fromarray((face + rng.uniform(-30, 30, face.shape)).astype(np.uint8))
                        image.resize((50, 50)).convert("RGB").save(
                            root / folder / person / f"{person}_{number:04d}.jpg"
                        )
            if kaggle:
                files = {
                    f"matchpairsDev{side}.csv": [("name", "imagenum1", "imagenum2"), *matched],
                    f"mismatchpairsDev{side}.csv": [("name", "imagenum1", "name", "imagenum2"), *mismatched],
                }
            else:
                files = {f"pairsDev{side}.txt": [(count,), *matched, *mismatched]}
            for name, rows in files.items():
                lines = [("," if kaggle else "\t").join(map(str, row)) + "\n" for row in rows]
                (root / name).write_text("".join(lines))

    return write_lfw


@pytest.fixture(scope="session")
def write_signatures():
    def write_signatures(root, name, writers=132, genuine=17, forged=2):
        """`name(writer, kind, number)` is a file's path below `root`."""
        rng = np.random.default_rng(0)
        for writer in range(1, writers + 1):
            stroke = rng.uniform((8, 4), (56, 28), (7, 2))
            for kind, count, wobble in (("g", genuine, 1.2), ("f", forged, 3)):
                for number in range(1, count + 1):
                    image = Image.new("L", (64, 32), 245)
                    points = stroke + rng.normal(0, wobble, stroke.shape)
                    ImageDraw.Draw(image).line(points.ravel().tolist(), fill=20, width=2)
                    path = root / name(writer, kind, number)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    image.save(path)

    return write_signatures


@pytest.fixture(scope="session")
def write_people():
    def write_people(root, people=12, photos=6, folder="person {}", first=0, wobble=25):
        """Colour patterns, one a person, and noisy copies of them. Returns each person's paths from `root`."""
        names = []
        for person in range(first, first + people):
            pattern = np.random.default_rng(person).uniform(60, 195, (4, 4, 3))
            rng = np.random.default_rng([person, wobble, photos])
            names.append([f"{folder.format(person)}/{person}-{photo}.png" for photo in range(photos)])
            for name in names[-1]:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                noisy = (pattern + rng.normal(0, wobble, pattern.shape)).clip(0, 255).astype(np.uint8)
                Image.fromarray(noisy).resize((12, 16), Image.Resampling.BILINEAR).save(root / name)
        return names

    return write_people


@pytest.fixture(scope="session")
def write_pairs():
    def write_pairs(path, people, more=()):
        """For each person, two positive pairs and two negative ones with the next, and then the rows of `more`."""
        rows = []
        for own, other in zip(people, [*people[1:], people[0]], strict=True):
            rows += [(own[0], own[1], 1), (own[2], own[3], 1), (own[0], other[2], 0), (own[1], other[3], 0)]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("first", "second", "same"), *rows, *more])
        return path

    return write_pairs


@pytest.fixture(scope="session")
def small_data(tmp_path_factory, write_lfw, write_signatures, write_usps):
    """Overrides for a quick run on each data set. Sizes that pooling does not divide are among them."""
    root = tmp_path_factory.mktemp("raw")
    write_lfw(root / "lfw")
    write_usps(root / "usps")
    write_signatures(root / "bhsig260", lambda w, k, n: f"hindi/bhh_{w:03d}/bhh_{w:03d}_{k}_{n:02d}.png")
    write_signatures(root / "sonof", lambda w, k, n: f"OfflineReal/u{w:04d}/u{w:04d}s0001_sg{n:04d}{k}.png")
    shared = [f"paths.data='{root}'", "data.labeled=40", "encoder.dim=16"]
    signatures = [*shared, "data.size=[16,16]", "encoder.channels=[8,8]"]
    return {
        "digits": shared,
        "usps": [*shared, "data.download=false"],
        "lfw": [*shared, "data.download=false", "data.size=[18,14]", "encoder.channels=[8,8]", "data.batch_pairs=16"],
        "bhsig": signatures,
        "sonof": signatures,
    }
