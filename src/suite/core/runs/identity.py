"""What makes two runs the same run."""

import inspect
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import suite
from suite.conf.keys import RESULT_KEYS
from suite.core.build import default_of, target_class
from suite.core.class_names import stored_name
from suite.core.files import digest

# These change where a run happens or what it prints, and not what it learns.
COSMETIC_KEYS = (
    "trainer.accelerator",
    "trainer.devices",
    "trainer.enable_progress_bar",
    "trainer.enable_model_summary",
    "trainer.log_every_n_steps",
    "trainer.profiler",
    "trainer.logger",
    "trainer.default_root_dir",
)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def settings_of(config: Mapping[str, Any]) -> dict[str, Any]:
    """The values that affect a result."""
    flat = flatten({key: _identifying(key, config[key]) for key in RESULT_KEYS if key in config})
    return {key: _canonical(value) for key, value in sorted(flat.items()) if not is_cosmetic(key)}


def is_cosmetic(key: str) -> bool:
    return ".".join(key.split(".")[:2]) in COSMETIC_KEYS


def _identifying(key: str, section: Any) -> Any:
    """A section's class may declare three things about its arguments.

    `path_arguments` say where files lie, and the data's fingerprint stands in for them. `later_arguments` were added
    after a release, and count only away from their defaults, so that earlier runs keep their names. `by_content` maps
    an argument to a function that gives what stands for its value.
    """
    if not isinstance(section, Mapping) or "_target_" not in section:
        return section
    target = target_class(key, section)
    unused = [name for name in getattr(target, "later_arguments", ()) if section.get(name) == default_of(target, name)]
    ignored = {*getattr(target, "path_arguments", ()), *unused}
    stand_ins = {"_target_": stored_name, **getattr(target, "by_content", {})}
    kept = {name: value for name, value in section.items() if name not in ignored}
    return kept | {name: stand_in(kept[name]) for name, stand_in in stand_ins.items() if name in kept}


def revision_of(method: type) -> str:
    """A packaged method declares one, and raises it when its numbers change. Any other counts by its file's text."""
    if method.__module__.startswith("suite."):
        return vars(method)["revision"]
    return _files_digest([Path(inspect.getfile(method))])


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
