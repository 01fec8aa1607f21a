"""Which images a model flags as outside: new identities of its subject, other subjects, and noise.

The rule was developed on every other identity of each set under $SUITE_DATA, and on USPS's training file. Those train
here, and the rest are scored. The flag depends on the training images alone, and so is the same for every method.
"""

import io
import os
from pathlib import Path

import h5py
import numpy as np
import torch
from PIL import Image
from sklearn.datasets import load_sample_images

from suite.verification.data.pairs import as_pixels
from suite.verification.data.user.sizing import choose_preprocessing
from suite.verification.io.decoding import read_images
from suite.verification.outside.learning import learn_subject
from suite.verification.verifier import Verifier

FOLDERS = {"LFW": "lfw/lfw-deepfunneled/*", "BHSig260": "bhsig260/hindi/bhh_???", "SigComp": "sigcomp2011/icdar_???"}
SUBJECTS = {"LFW": "faces", "BHSig260": "signatures", "SigComp": "signatures", "USPS": "digits"}
AN_IDENTITY, FEW_IDENTITIES, DRAWS, SAMPLE = 12, 10, 10, 200


def identities_of(name: str) -> list[list[Path]]:
    return [sorted(folder.iterdir()) for folder in sorted(Path(os.environ.get("SUITE_DATA", ".")).glob(FOLDERS[name]))]


def measure() -> dict[str, float]:
    sets = {name: identities_of(name) for name in FOLDERS}
    if not all(sets.values()):
        print("  skipped, since $SUITE_DATA lacks LFW, BHSig260 or SigComp")
        return {}
    sides = {name: (own[::2], [path for paths in own[1::2] for path in paths]) for name, own in sets.items()}
    sides["USPS"] = usps()
    rng = np.random.default_rng(1)
    strange = {SUBJECTS[name]: sample(sides[name][1], rng) for name in ("LFW", "BHSig260", "USPS")}
    strange["scenery"] = [scenery(photo, rng) for photo in load_sample_images().images * (SAMPLE // 2)]
    strange["noise"] = [rng.integers(0, 256, (side, side), dtype=np.uint8) for side in rng.integers(64, 400, SAMPLE)]
    figures = {}
    for name, (training, new) in sides.items():
        scored = {"new identities": new} | {kind: images for kind, images in strange.items() if kind != SUBJECTS[name]}
        if name != "USPS":
            scored["new identities at half size, as JPEG"] = [compressed(path, 0.5, 70) for path in sample(new, rng)]
        found = flagged(training, scored, SUBJECTS[name] == "signatures", rng)
        figures |= {f"{name}, {label}": value for label, value in found.items()}
    return figures


def flagged(identities: list[list], scored: dict[str, list], ink: bool, rng: np.random.Generator) -> dict[str, float]:
    """In percent, after training on all `identities`, and on draws of a few."""
    training = [image for own in identities for image in own]
    preprocessing = choose_preprocessing(training, len(training), None, ink, None)
    pixels = {kind: torch.from_numpy(read_images(images, preprocessing)) for kind, images in scored.items()}

    def shares(images: list, most: int | None = None) -> dict[str, float]:
        stored = torch.from_numpy(read_images(sample(images, rng, 2000), preprocessing))
        model = Verifier(None, vars(preprocessing), 0, subject=learn_subject(stored, ink))
        flags = {kind: [model.is_outside(as_pixels(p)) for p in own[:most].split(64)] for kind, own in pixels.items()}
        return {kind: 100 * torch.cat(own).double().mean().item() for kind, own in flags.items()}

    figures = {f"{kind}: %": share for kind, share in shares(training).items()}
    full = [own[:AN_IDENTITY] for own in identities if len(own) >= AN_IDENTITY]
    draws = [shares([image for own in sample(full, rng, FEW_IDENTITIES) for image in own], 2000) for _ in range(DRAWS)]
    figures |= {f"from few, {kind}: %": np.mean([draw[kind] for draw in draws]) for kind in scored}
    return figures | {"from few, new identities: % in the worst draw": max(draw["new identities"] for draw in draws)}


def usps() -> tuple[list[list], list]:
    with h5py.File(Path(os.environ["SUITE_DATA"], "usps", "usps.h5"), locking=False) as file:
        training, test = (file[side]["data"][()].reshape(-1, 16, 16) for side in ("train", "test"))
        digits = file["train/target"][()]
    return [list(training[digits == digit]) for digit in range(10)], list(test)


def sample(items: list, rng: np.random.Generator, count: int = SAMPLE) -> list:
    return [items[row] for row in rng.permutation(len(items))[:count]]


def scenery(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    side = rng.integers(120, 400)
    top, left = rng.integers(np.array(photo.shape[:2]) - side)
    return photo[top : top + side, left : left + side]


def compressed(path: Path, scale: float, quality: int) -> bytes:
    file = io.BytesIO()
    with Image.open(path) as image:
        size = round(image.width * scale), round(image.height * scale)
        image.convert("RGB").resize(size).save(file, "JPEG", quality=quality)
    return file.getvalue()
