"""Building objects from config sections, with each value checked against the constructor's annotation."""

import inspect
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from suite.core.class_names import current_name
from suite.core.errors import SettingError, SuiteError, explain, suggest

Share = Annotated[float, Field(ge=0, le=1)]
OpenShare = Annotated[float, Field(gt=0, lt=1)]

RESERVED_KEYS = ("_target_", "name")


def target_class(key: str, section: Mapping[str, Any]) -> type:
    # Saved models import this module for its annotations, and must load without Hydra.
    from hydra.utils import get_class

    if "_target_" not in section:
        raise SuiteError(f"The {key} config has no `_target_` that names its class.")
    try:
        return get_class(current_name(str(section["_target_"])))
    except (ImportError, ValueError) as error:
        cause = explain(error.__cause__ or error)
        raise SuiteError(f"Cannot import {key}._target_={section['_target_']}: {cause}") from error


def build(key: str, section: Mapping[str, Any], **supplied: Any) -> Any:
    """Call the class in `section` with its values, and with those of `supplied` that the class accepts."""
    target = target_class(key, section)
    annotations = annotations_of(target)
    arguments = {name: value for name, value in supplied.items() if name in annotations}
    for name, value in section.items():
        if name in RESERVED_KEYS:
            continue
        if name not in annotations:
            raise SettingError(f"{target.__name__} has no option {key}.{name}.{suggest(name, annotations)}")
        arguments[name] = checked(f"{key}.{name}", value, annotations[name])
    return target(**arguments)


def checked(key: str, value: Any, annotation: Any) -> Any:
    try:
        adapter = TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))
        valid = adapter.validate_python(value)
    except ValidationError as error:
        wanted = ", or ".join(dict.fromkeys(p["msg"].removeprefix("Input ") for p in error.errors()))
        raise SettingError(f"{key}={value} is not valid: it {wanted}.") from error
    return valid.expanduser() if isinstance(valid, Path) else valid


@cache
def annotations_of(target: type) -> dict[str, Any]:
    """The constructor's parameters, following `**kwargs` up the base classes."""
    found: dict[str, Any] = {}
    for base in target.__mro__[:-1]:
        if (constructor := vars(base).get("__init__")) is None:
            continue
        hints = get_type_hints(constructor, include_extras=True)
        _, *parameters = inspect.signature(constructor).parameters.values()
        for parameter in parameters:
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                found.setdefault(parameter.name, hints.get(parameter.name, Any))
        if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


def default_of(target: type, name: str) -> Any:
    """The default of a constructor's parameter, which may be a base class's."""
    signatures = (inspect.signature(vars(base)["__init__"]) for base in target.__mro__ if "__init__" in vars(base))
    return next(signature.parameters[name].default for signature in signatures if name in signature.parameters)
