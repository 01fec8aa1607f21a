"""Models as released versions saved them.

`models.json` holds each one's description and tensors' shapes, and the scores that the released code gives when the
tensors are filled as here. Never edit an entry: add one for each new kind of model that is released.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import save_file

MODELS = json.loads(Path(__file__).with_suffix(".json").read_text())
POSITIVE = ("var", "scale", "axes", "axis", "eigenvalues")


def write_model(folder, entry):
    tensors = {name: _filled(name, *kind) for name, kind in entry["tensors"].items()}
    save_file(tensors, folder / "model.safetensors", {"suite": json.dumps(entry["description"])})


def scores(model):
    if hasattr(model, "feature_names"):
        columns = getattr(model, "columns", model.feature_names)
        return model(np.random.default_rng(0).normal(size=(4, len(columns)))).tolist()
    stripes = Image.fromarray(
        np.kron(np.random.default_rng(0).integers(256, size=(8, 8)), np.ones((8, 8))).astype("u1")
    )
    images = [Image.linear_gradient("L"), Image.radial_gradient("L"), stripes]
    return model(model.preprocess(*images), model.preprocess(*images[1:], images[0])).tolist()


def _filled(name, dtype, shape):
    values = np.random.default_rng(zlib.crc32(name.encode())).normal(0, 0.5, shape)
    if name.endswith("range"):
        values[0], values[1] = values[0] - 3, values[1] + 3
    elif any(word in name.rpartition(".")[2] for word in POSITIVE):
        values = abs(values) + 0.5
    return torch.tensor(values if "float" in dtype else np.zeros(shape)).to(getattr(torch, dtype))
