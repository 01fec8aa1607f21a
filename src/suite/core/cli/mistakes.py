"""Hydra's errors, in words that say what to type."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from suite.core.errors import suggest
from suite.core.runs.identity import flatten


@contextmanager
def packaged_configs() -> Iterator[None]:
    """For Hydra's `compose`. The caller may be a Hydra application itself."""
    callers, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with initialize_config_module("suite.conf", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = callers


def explain_config_error(error: Exception, overrides: Sequence[str]) -> str:
    message = str(error).strip()
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        return f"There is no {group} '{name}'.{suggest(name, error.options) or ' `--help` lists them.'}"
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read '{error.override}'. Write key=value, and quote a value that holds commas, brackets or "
            "accents twice, as in \"logger.group='résumé (2)'\"."
        )
    if unknown := re.match(r"Could not override '([^']+)'", message):
        key = unknown[1]
        advice = suggest(key, _known_keys(overrides) - {key}) or " `--cfg job` lists them."
        return f"There is no setting '{key}' for this data and method.{advice}"
    if isinstance(error.__cause__, OmegaConfBaseException):
        message += f"\n{str(error.__cause__).splitlines()[0]}"
    return message.partition("\n\nConfig search path")[0]


def _known_keys(overrides: Sequence[str]) -> set[str]:
    """The groups, and the keys of the experiment that was asked for. Of a sweep, its first stands for all."""
    groups = {entry.name for entry in files("suite.conf").iterdir() if entry.is_dir()}
    choices = [word.partition(",")[0] for word in overrides if word.partition("=")[0] in groups]
    with suppress(HydraException), packaged_configs():
        config: Any = OmegaConf.to_container(compose("config", choices))
        return groups | set(flatten(config))
    return groups
