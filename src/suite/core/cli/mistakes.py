"""Hydra's errors, in words that say what to type."""

import re
from pathlib import Path

from hydra.errors import MissingConfigException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from suite.core.errors import suggest


def explain_config_error(error: Exception) -> str:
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
        return f"There is no setting '{key}' for this data and method.{suggest(key, _known_keys() - {key})}"
    if isinstance(error.__cause__, OmegaConfBaseException):
        message += f"\n{str(error.__cause__).splitlines()[0]}"
    return message.partition("\n\nConfig search path")[0]


def _known_keys() -> set[str]:
    """Every key and group of the packaged configs."""
    from importlib.resources import files

    import yaml

    from suite.core.runs.identity import flatten

    root = Path(str(files("suite.conf")))
    paths = [path for path in root.rglob("*.yaml") if path.parent.name not in ("experiment", "study")]
    keys = {path.name for path in root.iterdir() if path.is_dir()}
    for path in paths:
        text = path.read_text(encoding="utf-8")
        prefix = "" if "@package _global_" in text or path.parent == root else f"{path.parent.name}."
        keys |= set(flatten(yaml.safe_load(text) or {}, prefix))
    return keys
