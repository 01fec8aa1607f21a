"""Rewriting the command line, so that Hydra takes what a user plainly means."""

import re
from importlib.resources import files

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import OverrideParseException

from suite.core.errors import SuiteError

# Keys whose value is a user's own text, and those that also take a list of such.
TEXT_KEYS = re.compile(
    r"(paths\.\w+|encoder\.model|data\.(root|(test_|hard_)?pairs|fractions|selection|z|weight|label|tree))="
)
TEXT_LIST_KEYS = re.compile(r"data\.((signal_|background_)?files|hard_negatives)=")


def for_hydra(arguments: list[str]) -> list[str]:
    if deleted := [word for word in arguments if word.startswith("~") and word[1:2].isalpha()]:
        raise SuiteError(f"{deleted[0]}: a setting cannot be deleted. Give it another value, or null.")
    is_sweep = any(argument in ("-m", "--multirun") or argument.startswith("study=") for argument in arguments)
    arguments = [_quoted_text(argument, is_sweep) for argument in arguments]
    return [_left_to_the_jobs(argument) for argument in arguments] if is_sweep else arguments


def _quoted_text(argument: str, is_sweep: bool) -> str:
    """Hydra's grammar has no accents, brackets or ~ outside quotes, and reads 2024 as a number and [old] as a list."""
    if not (TEXT_KEYS.match(argument) or TEXT_LIST_KEYS.match(argument)):
        return argument
    key, _, value = argument.partition("=")
    if is_sweep and key != "data.selection" and re.fullmatch(r"[^,'\"\[\]()]+(,[^,'\"\[\]()]+)+", value):
        return f"{key}={','.join(_quoted_text(f'{key}={one}', False).partition('=')[2] for one in value.split(','))}"
    try:
        (override,) = OverridesParser.create().parse_overrides([argument])
        if override.is_sweep_override():
            understood = is_sweep and not argument.startswith("data.selection=")
        else:
            understood = bool(TEXT_LIST_KEYS.match(argument)) or isinstance(override.value(), str | None)
    except OverrideParseException:
        understood = False
    return argument if understood else f"{key}={QuotedString(value, Quote.single).with_quotes()}"


def _left_to_the_jobs(argument: str) -> str:
    """Turn a sweep's fixed value into a sweep over one value.

    Hydra first composes a sweep's own config without the swept groups, and would refuse the `data.labeled` in
    `-m experiment=a,b data.labeled=40` as unknown. It leaves swept keys out of that config.
    """
    key, _, value = argument.partition("=")
    name = key.lstrip("+")
    if not value or name.startswith(("-", "hydra", "paths.")) or (files("suite.conf") / name).is_dir():
        return argument
    (override,) = OverridesParser.create().parse_overrides([argument])
    if override.is_sweep_override():
        return argument
    # choice() takes no null, but it takes an interpolation that gives one.
    return f"{key}=choice({'${oc.decode:null}' if override.value() is None else value})"
