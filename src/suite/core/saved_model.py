"""A finished run's model: weights in safetensors, and how to rebuild the module as JSON. Nothing is pickled."""

import glob
import json
import pkgutil
import re
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from suite.core.class_names import current_name, stored_name
from suite.core.errors import SuiteError
from suite.core.files import atomic, require_format

FORMAT = 1
MODEL = "model.safetensors"


class Portable(nn.Module):
    """A module that is rebuilt from its constructor's `arguments`: JSON values, or other portable modules."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__()
        self.arguments = arguments


def save_model(model: Portable, folder: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    description = json.dumps({"format": FORMAT, "module": blueprint_of(model)})
    with atomic(folder / MODEL) as scratch:
        scratch.write_bytes(save(tensors, {"suite": description}))


def model_file(given: Path) -> Path:
    """From a run's folder, a model under any name, the run's result, or a glob that matches one of those."""
    path = given.expanduser()
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not matches:
        raise SuiteError(f"There is no {given}: give the folder of one finished run.")
    if len(matches) > 1:
        raise several_runs(matches)
    if (path := matches[0]).is_file():
        return model_file(path.parent) if path.name == "result.json" else path
    if (path / MODEL).is_file():
        return path / MODEL
    if (path / "result.json").exists():
        raise SuiteError(
            f"{path} is a finished run without a {MODEL}. A search saves none. "
            "If it was deleted, repeat the run's command."
        )
    inside = sorted(model.parent for depth in ("*", "*/*") for model in path.glob(f"{depth}/{MODEL}"))
    listed = "".join(f"\n  {folder}" for folder in inside[:10])
    raise SuiteError(
        f"{path} holds no {MODEL}: give the folder of one finished run{', such as:' if inside else '.'}{listed}"
    )


def several_runs(folders: list[Path]) -> SuiteError:
    listed = "".join(f"\n  {folder}" for folder in folders[:10])
    return SuiteError(f"The pattern matches {len(folders)} runs, and a model comes from one. Name one of:{listed}")


def load_model(given: Path) -> Portable:
    path = model_file(given)
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()["suite"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise SuiteError(
            f"{path} is damaged, or is no model of this suite ({error}). Its run makes it again with overwrite=true."
        ) from error
    try:
        require_format(description["format"], FORMAT, path)
        model = rebuild(description["module"], path.parent.resolve())
        model.load_state_dict(tensors)
    except (ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise SuiteError(f"{path} is damaged, or was saved by a newer version ({error}).") from error
    return model.eval().requires_grad_(False)


def blueprint_of(module: Portable) -> dict[str, Any]:
    parts = {name: value for name, value in module.arguments.items() if isinstance(value, Portable)}
    return {
        "class": stored_name(f"{type(module).__module__}:{type(module).__qualname__}"),
        "values": {name: value for name, value in module.arguments.items() if name not in parts},
        "parts": {name: blueprint_of(part) for name, part in parts.items()},
    }


def rebuild(blueprint: dict[str, Any], folder: Path | None = None) -> Portable:
    name = current_name(blueprint["class"])
    try:
        target = pkgutil.resolve_name(name) if _may_import(name, folder) else None
    except (ImportError, AttributeError) as error:
        raise SuiteError(f"The model needs {name}: put its module on the Python path.") from error
    if not (isinstance(target, type) and issubclass(target, Portable)):
        raise SuiteError(f"The model names {name}, which is not one of the suite's portable modules.")
    parts = {key: rebuild(part, folder) for key, part in blueprint["parts"].items()}
    return target(**blueprint["values"], **parts)


def _may_import(name: str, folder: Path | None) -> bool:
    """Importing runs code, and a model may come from a stranger.

    Besides the suite's modules, it may name one that builds on the suite and defines that class, which is read
    from the source without running it. Nothing is imported from the model's own `folder`.
    """
    module, class_name = name.split(":")
    package, *inner = module.split(".")
    if package == "suite" or module in sys.modules:
        return True
    spec = find_spec(package)
    for part in inner:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(module)
    path = Path(spec.origin).resolve()
    if path.suffix != ".py" or (folder and path.is_relative_to(folder)):
        return False
    patterns = (r"^(from|import) suite\b", rf"^class {re.escape(class_name.partition('.')[0])}\b")
    return all(re.search(pattern.encode(), path.read_bytes(), re.MULTILINE) for pattern in patterns)
