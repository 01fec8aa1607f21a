"""A user's callbacks and logger for the runner's Trainer, as objects or as config sections with a `_target_`."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning.pytorch.callbacks import Callback

from suite.core.errors import SettingError, explain


class Extensions:
    def __init__(self, callbacks: Any = None, logger: Any = None) -> None:
        self.callbacks = _checked(listed(callbacks))
        self.logger = logger
        self._fresh = [copy.deepcopy(callback.state_dict()) for callback in self.callbacks]

    def described(self) -> list[dict[str, Any]]:
        """Callbacks can change a result, so their classes and plain arguments are part of the run's name."""
        return [
            {"_target_": f"{type(callback).__module__}.{type(callback).__qualname__}"}
            | {
                name: str(value)
                for name in inspect.signature(type(callback)).parameters
                if isinstance(value := getattr(callback, name, None), int | float | str) and "path" not in name
            }
            for callback in self.callbacks
        ]

    def applied_to(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The Trainer's arguments. A run may fit several networks, and each starts with fresh callbacks."""
        for callback, state in zip(self.callbacks, self._fresh, strict=True):
            callback.load_state_dict(copy.deepcopy(state))
        given = {"callbacks": self.callbacks or None, "logger": self.logger}
        made = {key: _made(key, value) for key, value in options.items() if given.get(key) is None}
        made |= {key: value for key, value in given.items() if value is not None}
        return made | {"callbacks": _checked(listed(made.get("callbacks")))}


def listed(objects: Any) -> list[Any]:
    """One, a list, or a mapping that names each, as Hydra's users write them."""
    if isinstance(objects, Mapping):
        return list(objects.values())
    return list(objects) if isinstance(objects, list | tuple) else [] if objects is None else [objects]


def _made(key: str, value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    try:
        made = instantiate({key: value}, _convert_="all")[key]
    except InstantiationException as error:
        raise SettingError(f"trainer.{key} cannot be built: {explain(error.__cause__ or error)}") from error
    return listed(made) if key == "logger" else made


def _checked(callbacks: list[Any]) -> list[Callback]:
    if others := [callback for callback in callbacks if not isinstance(callback, Callback)]:
        raise SettingError(
            f"{others[0]!r} is not a Lightning callback. In a setting, name its class: "
            "'+trainer.callbacks=[{_target_: lightning.pytorch.callbacks.EarlyStopping, monitor: train/loss}]'."
        )
    return callbacks
