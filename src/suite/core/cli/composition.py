"""From Hydra's composed config to plain values, refusing the mistakes that Hydra passes in silence."""

import math
import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from suite.core.cli.arguments import for_hydra
from suite.core.cli.mistakes import explain_config_error, packaged_configs
from suite.core.errors import SuiteError, suggest
from suite.core.tuning.space import apply_trial


def packaged(group: str) -> list[str]:
    entries = (files("suite.conf") / group).iterdir()
    return sorted(entry.name.removesuffix(".yaml") for entry in entries if entry.name.endswith(".yaml"))


def compose_config(*overrides: str) -> dict[str, Any]:
    """The config that `python -m suite.run OVERRIDES` would run, for use from Python."""
    if not all(isinstance(override, str) for override in overrides):
        raise SuiteError("Give each setting as a string of its own, as in 'experiment=images', 'budget=quick'.")
    try:
        with packaged_configs():
            config = compose("config", for_hydra(list(overrides), may_sweep=False), return_hydra_config=True)
    except (HydraException, OmegaConfBaseException) as error:
        raise SuiteError(explain_config_error(error, overrides)) from error
    with open_dict(config):
        hydra = config.pop("hydra")
    return plain_config(config, hydra)


def plain_config(config: DictConfig, hydra: DictConfig) -> dict[str, Any]:
    """`hydra` is Hydra's own section of the config."""
    choices = hydra.runtime.choices
    use_config_folders(hydra)
    refuse_unapplied(config, choices)
    _refuse_mixture(config, choices)
    keys = [override.partition("=")[0] for override in hydra.overrides.task]
    for key in keys:
        if re.fullmatch(r"\+\w+", key) and key[1:] not in choices:
            raise SuiteError(f"Nothing would read {key}.{suggest(key[1:], set(map(str, config)) - {key[1:]})}")
    try:
        apply_trial(config, fixed=[key.lstrip("+") for key in keys])
        plain = _storable(OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
    except OmegaConfBaseException as error:
        raise SuiteError(f"Cannot resolve {error.full_key}: {str(error).splitlines()[0]}") from error
    for group in ("data", "method", "logger"):
        plain[group]["name"] = choices[group]
    plain["experiment"], plain["study"] = choices.get("experiment"), choices.get("study")
    plain["paths"]["runs"] = runs_folder(plain["paths"]["runs"])
    _require_whole_number("seed", plain["seed"], 0)
    _require_whole_number("trainer.max_epochs", plain["trainer"]["max_epochs"], 1)
    if type(plain["cache_gb"]) not in (int, float) or plain["cache_gb"] < 0:
        raise SuiteError(f"cache_gb={plain['cache_gb']} is not valid: it should be a number, 0 or more.")
    if not isinstance(plain["overwrite"], bool):
        raise SuiteError(f"overwrite={plain['overwrite']} is not valid: it should be true or false.")
    return plain


def runs_folder(value: Any) -> str:
    if value in (None, ""):
        raise SuiteError("paths.runs is empty, and should name a folder.")
    folder = Path(str(value)).expanduser()
    if folder.is_file():
        raise SuiteError(f"paths.runs={value} is a file, and should name a folder.")
    return str(folder)


def use_config_folders(hydra: DictConfig) -> None:
    """Make the Python files in a `--config-dir` importable, and refuse YAML files that Hydra would ignore."""
    for source in hydra.runtime.config_sources:
        if source.schema != "file":
            continue
        if source.path not in sys.path:
            sys.path.append(source.path)
        for group, choice in hydra.runtime.choices.items():
            name = f"{group}/{choice}.yaml"
            if (Path(source.path) / name).is_file() and (files("suite.conf") / name).is_file():
                raise SuiteError(f"{Path(source.path) / name} has the name of a packaged config: rename it.")


def refuse_unapplied(config: DictConfig, choices: DictConfig) -> None:
    unapplied = [group for group in ("experiment", "study") if group in config]
    unapplied += [group for group in ("data", "method") if choices.get(group) and _is_nested(config, group)]
    if unapplied:
        group = unapplied[0]
        raise SuiteError(f"{group}/{choices[group]}.yaml must start with the line `# @package _global_`.")


def _storable(value: Any) -> Any:
    """A run's record is JSON, which has no infinity, so `inf` becomes text."""
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _is_nested(config: DictConfig, group: str) -> bool:
    return group in config and isinstance(config[group], DictConfig) and group in config[group]


def _refuse_mixture(config: DictConfig, choices: DictConfig) -> None:
    experiment, data, method = (choices.get(group) for group in ("experiment", "data", "method"))
    if not data or not method:
        raise SuiteError("Say what to run, as in experiment=digits_vervat. `--help` lists the experiments.")
    names_both = experiment in packaged("experiment") and experiment.startswith(
        tuple(f"{name}_" for name in packaged("data"))
    )
    if names_both and experiment != f"{data}_{method}":
        raise SuiteError(
            f"experiment={experiment} holds values tuned for its own data and method, not for {data} and "
            f"{method}. Use experiment={data}_{method}, or data={data} method={method} with no experiment."
        )
    if config.get("method_family") != config.get("family"):
        raise SuiteError(f"method={method} is not one of the {config.get('family')} methods that data={data} needs.")


def _require_whole_number(key: str, value: Any, least: int) -> None:
    if type(value) is not int or not least <= value < 2**32:
        raise SuiteError(f"{key}={value} is not valid: it should be a whole number, {least} or more.")
