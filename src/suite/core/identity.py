"""What makes two runs the same run."""

import hashlib
import inspect
import json
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import suite

RESULT_KEYS = ("family", "budget", "seed", "replicas", "data", "method", "encoder", "trainer")
# These change where a run happens or what it prints, and not what it learns.
COSMETIC_KEYS = (
    "trainer.accelerator",
    "trainer.devices",
    "trainer.enable_progress_bar",
    "trainer.enable_model_summary",
    "trainer.log_every_n_steps",
    "trainer.profiler",
)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def settings_of(config: Mapping[str, Any], path_arguments: Collection[str]) -> dict[str, Any]:
    """The values that affect a result. The data's fingerprint stands in for its `path_arguments`."""
    ignored = {*COSMETIC_KEYS, *(f"data.{name}" for name in path_arguments)}
    flat = flatten({key: config[key] for key in RESULT_KEYS if key in config})
    return {key: _canonical(value) for key, value in sorted(flat.items()) if key not in ignored}


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def source_digest(target: type) -> str:
    """Of the file that defines `target`, and of the package that it may name as its `parts`."""
    parts = getattr(target, "parts", None)
    further = sorted(Path(inspect.getfile(parts)).parent.glob("*.py")) if inspect.ismodule(parts) else []
    return _files_digest([Path(inspect.getfile(target)), *further])


@cache
def code_version() -> str:
    """A hash of the source, unlike a commit, also exists in a wheel and follows uncommitted edits."""
    root = Path(suite.__file__).parent
    sources = [path for path in sorted(root.rglob("*.py")) if path.parent != root / "conf"]
    return f"{suite.__version__}+{_files_digest(sources)[:8]}"


def folder_name(settings: Mapping[str, Any], label: str, suffix: str) -> Path:
    experiment = f"{settings['data.name']}_{settings['method.name']}"
    # 0 and 0.0 are one setting, and so one folder.
    label = re.sub(r"(?<=\d)\.0(?!\d)", "", label)
    run = "_".join(filter(None, [settings["budget"], label, f"seed{settings['seed']}", suffix]))
    return Path(*(re.sub(r"[^\w.+-]+", "-", part) for part in (experiment, run)))


def _files_digest(paths: Iterable[Path]) -> str:
    return digest([path.read_text(encoding="utf-8") for path in paths])


def _canonical(value: Any) -> Any:
    """`margin=1` and `margin=1.0` are one setting."""
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
