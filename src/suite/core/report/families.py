"""Finding a family's part of the report or the dashboard by the family's name."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from suite.core.errors import SuiteError


def family_module(family: str, part: str) -> ModuleType:
    package = find_spec(f"suite.{family}") if family.isidentifier() and family != "core" else None
    if not (package and package.submodule_search_locations and find_spec(f"suite.{family}.{part}")):
        raise SuiteError(f"This version has no {part} for a family named '{family}'.")
    return import_module(f"suite.{family}.{part}")
