"""A family's public classes, imported on first use, since loading a model must not import Lightning."""

import pkgutil
from collections.abc import Callable, Mapping
from typing import Any


def on_first_use(package: str, places: Mapping[str, str]) -> Callable[[str], Any]:
    """The package's `__getattr__`. `places` maps a name to `module:Class` inside it."""

    def find(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return pkgutil.resolve_name(f"{package}.{places[name]}")

    return find
