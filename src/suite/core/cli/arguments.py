"""Rewriting the command line, so that Hydra takes what a user plainly means."""

import glob
import re
from importlib.resources import files
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import OverrideParseException

from suite.conf.keys import EXPRESSION_KEYS, EXPRESSION_LIST_KEYS, REPORTED_KEYS, RESULT_KEYS, TEXT_KEYS, TEXT_LIST_KEYS
from suite.core.errors import SuiteError

# A resolver, or one of the config's own keys. Any other ${...} is part of a name.
OWN_KEYS = "|".join([*RESULT_KEYS, *REPORTED_KEYS, "paths", "logger", "hydra", "trial", "label"])
INTERPOLATION = rf"\$\{{(?:[\w.]+:(?![-=?+])|(?:{OWN_KEYS})[.}}])"
LIST_ITEM = re.compile(r"""(?:`[^`]*`|'(?:\\.|[^'])*'|"[^"]*"|[^,\[\]])+""")


def for_hydra(arguments: list[str], may_sweep: bool = True) -> list[str]:
    if deleted := [word for word in arguments if word.startswith("~") and word[1:2].isalpha()]:
        raise SuiteError(f"{deleted[0]}: a setting cannot be deleted. Give it another value, or null.")
    is_sweep = may_sweep and any(
        argument in ("-m", "--multirun") or argument.startswith("study=") for argument in arguments
    )
    arguments = [_quoted_text(argument, is_sweep) for argument in arguments]
    return [_left_to_the_jobs(argument) for argument in arguments] if is_sweep else arguments


def _quoted_text(argument: str, is_sweep: bool) -> str:
    """Hydra's grammar has no accents, brackets or ~ outside quotes, and reads 2024 as a number and [old] as a list."""
    key, equals, value = argument.partition("=")
    if key in EXPRESSION_LIST_KEYS and not re.search(r"\$\{|^choice\(", value):
        return key + equals + LIST_ITEM.sub(_quoted_item, value)
    if not equals or not (key.startswith("paths.") or key in (*TEXT_KEYS, *TEXT_LIST_KEYS)):
        return argument
    if "${" in value:
        value = _without_interpolation(value)
        argument = f"{key}={value}"
    if is_sweep and key not in EXPRESSION_KEYS and re.fullmatch(r"[^,'\"\[\]()]+(,[^,'\"\[\]()]+)+", value):
        return f"{key}={','.join(_quoted_text(f'{key}={one}', False).partition('=')[2] for one in value.split(','))}"
    try:
        (override,) = OverridesParser.create().parse_overrides([argument])
        if override.is_sweep_override():
            understood = is_sweep and key not in EXPRESSION_KEYS
        else:
            understood = key in TEXT_LIST_KEYS or isinstance(override.value(), str | None)
    except OverrideParseException:
        understood = False
    return argument if understood else f"{key}={QuotedString(value, Quote.single).with_quotes()}"


def _quoted_item(item: re.Match[str]) -> str:
    text = item[0].strip()
    understood = re.fullmatch(r"""(?a)[\w.\- ]*|'(?:\\.|[^'])*'|"[^"]*"$""", text)
    return text if understood else QuotedString(text, Quote.single).with_quotes()


def _without_interpolation(value: str) -> str:
    """Escape each ${ that a file's name holds."""
    on_disk = Path(text := value.strip("'\"")).expanduser().exists() or glob.glob(text)  # noqa: PTH207
    return re.sub(r"(?<!\\)(?=\$\{)" + ("" if on_disk else f"(?!{INTERPOLATION})"), r"\\", value)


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
