"""A finished run's model: weights in safetensors, and how to rebuild the module as JSON. Nothing is pickled."""

import json
import pkgutil
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from suite.core.errors import SuiteError
from suite.core.files import atomic
from suite.core.record import require_format

FORMAT = 1
MODEL = "model.safetensors"


class Portable(nn.Module):
    """A module that is rebuilt from its constructor's `arguments`: JSON values, or other portable modules."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__()
        self.arguments = arguments


def save_model(model: Portable, folder: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    description = json.dumps({"format": FORMAT, "module": _blueprint(model)})
    with atomic(folder / MODEL) as scratch:
        scratch.write_bytes(save(tensors, {"suite": description}))


def load_model(folder: Path) -> Portable:
    path = folder / MODEL
    if not path.is_file():
        raise SuiteError(f"{folder} holds no {MODEL}: give the folder of one finished run.")
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()["suite"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise SuiteError(f"{path} is damaged ({error}).") from error
    require_format(description["format"], FORMAT, path)
    model = _rebuild(description["module"])
    model.load_state_dict(tensors)
    return model.eval().requires_grad_(False)


def _blueprint(module: Portable) -> dict[str, Any]:
    parts = {name: value for name, value in module.arguments.items() if isinstance(value, Portable)}
    return {
        "class": f"{type(module).__module__}:{type(module).__qualname__}",
        "values": {name: value for name, value in module.arguments.items() if name not in parts},
        "parts": {name: _blueprint(part) for name, part in parts.items()},
    }


def _rebuild(blueprint: dict[str, Any]) -> Portable:
    try:
        target = pkgutil.resolve_name(blueprint["class"])
    except (ImportError, AttributeError) as error:
        raise SuiteError(f"The model needs {blueprint['class']}: put its module on the Python path.") from error
    if not (isinstance(target, type) and issubclass(target, Portable)):
        raise SuiteError(f"The model names {blueprint['class']}, which is not one of the suite's portable modules.")
    return target(**blueprint["values"], **{name: _rebuild(part) for name, part in blueprint["parts"].items()})
