"""Finding a family's part of a command by the family's name."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from suite.core.errors import SuiteError

PARTS = {"report": "report.sections", "dashboard": "report.dashboard", "predict": "predict"}


def family_module(family: str, part: str) -> ModuleType:
    package = find_spec(f"suite.{family}") if family.isidentifier() and family not in ("core", "conf") else None
    if not (package and package.submodule_search_locations):
        raise SuiteError(f"This version has no {part} for a family named '{family}'.")
    return import_module(f"suite.{family}.{PARTS[part]}")
