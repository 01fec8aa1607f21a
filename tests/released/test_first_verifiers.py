"""Verifiers as version 0.1.0 saved them. The expected distances are the ones that its code gives."""

import json
import math

import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

import suite
from suite.predict import main

NORM = {f"blocks.0.norm.{name}": (2,) for name in ("weight", "bias", "running_mean", "running_var")}
EMBEDDERS = {
    "suite.verification.methods.pca:Pca": (
        {"components": 3, "whitening": 0.0},
        {"mean": (64,), "projection": (64, 3)},
    ),
    "suite.verification.encoders:ConvEncoder": (
        {"channels": [2], "dim": 3, "unit_length": True, "dropout": 0.0},
        {"blocks.0.convolution.weight": (2, 1, 3, 3), **NORM, "linear.weight": (3, 32), "linear.bias": (3,)},
    ),
}


def write_released(folder, embedder):
    values, shapes = EMBEDDERS[embedder]
    tensors = {
        f"embedder.{name}": torch.arange(1, math.prod(shape) + 1).square().remainder(17).div(8).sub(1).view(shape)
        for name, shape in shapes.items()
    }
    if NORM.keys() <= shapes.keys():
        tensors["embedder.blocks.0.norm.running_var"] += 2
        tensors["embedder.blocks.0.norm.weight"] += 2
        tensors["embedder.blocks.0.norm.num_batches_tracked"] = torch.tensor(1)
    module = {
        "class": "suite.verification.verifier:Verifier",
        "values": {"preprocessing": {"size": [8, 8], "crop": [1.0, 1.0], "ink": False}, "threshold": 0.6},
        "parts": {"embedder": {"class": embedder, "values": {"image_shape": [1, 8, 8], **values}, "parts": {}}},
    }
    save_file(tensors, folder / "model.safetensors", {"suite": json.dumps({"format": 1, "module": module})})


@pytest.mark.parametrize(("embedder", "expected"), list(zip(EMBEDDERS, [0.02226, 1.95656], strict=True)))
def test_it_gives_the_same_distance_and_no_probability(tmp_path, capsys, embedder, expected):
    write_released(tmp_path, embedder)
    images = [Image.linear_gradient("L"), Image.radial_gradient("L")]
    model = suite.load(tmp_path)
    first, second = map(model.preprocess, images)
    assert model(first, second).item() == pytest.approx(expected, abs=1e-4)
    assert (model.threshold, model.same(first, second).item()) == (0.6, expected < 0.6)

    paths = [str(tmp_path / name) for name in ("a.png", "b.png")]
    for image, path in zip(images, paths, strict=True):
        image.save(path)
    main([str(tmp_path), *paths])
    distance, probability, same, outside = capsys.readouterr().out.splitlines()[1].split(",")[2:]
    assert (float(distance), probability, int(same)) == (pytest.approx(expected, abs=1e-4), "", expected < 0.6)
    assert outside == "0"
