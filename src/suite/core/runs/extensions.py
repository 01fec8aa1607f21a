"""A user's callbacks and logger for the runner's Trainer, as objects or as config sections with a `_target_`."""

import copy
import inspect
import re
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning.pytorch.callbacks import Callback, Checkpoint
from lightning.pytorch.loggers.logger import DummyLogger

from suite.core.errors import SettingError, explain
from suite.core.files import digest

# Each callback's state before its first run, so that a loop over seeds may reuse one.
_fresh: WeakKeyDictionary[Callback, dict[str, Any]] = WeakKeyDictionary()


class Extensions:
    def __init__(self, callbacks: Any = None, logger: Any = None) -> None:
        self.callbacks = _checked(listed(callbacks))
        self.logger = logger

    def described(self) -> list[dict[str, Any]]:
        """Callbacks can change a result, so their classes and arguments are part of the run's name."""
        return [
            {"_target_": f"{type(callback).__module__}.{type(callback).__qualname__}"}
            | {
                name: _described(value)
                for name in inspect.signature(type(callback)).parameters
                if (value := getattr(callback, name, getattr(callback, f"_{name}", None))) is not None
                and not isinstance(callback, Checkpoint)
                and not inspect.ismethod(value)
            }
            for callback in self.callbacks
        ]

    def applied_to(self, options: Mapping[str, Any], is_stage: bool) -> dict[str, Any]:
        """The Trainer's arguments. A stage, such as a fold, is trained alike, but logs and saves nothing."""
        given = {"callbacks": self.callbacks or None, "logger": self.logger}
        made = {key: _made(key, value) for key, value in options.items() if given.get(key) is None}
        made |= {key: value for key, value in given.items() if value is not None}
        callbacks = _checked(listed(made.get("callbacks")))
        steering = [callback for callback in callbacks if not isinstance(callback, Checkpoint)]
        for callback in steering:
            callback.load_state_dict(copy.deepcopy(_fresh.setdefault(callback, copy.deepcopy(callback.state_dict()))))
        if is_stage:
            return made | {"callbacks": steering, "logger": DummyLogger() if made.get("logger") else False}
        return made | {"callbacks": callbacks}


def _described(value: Any) -> str:
    if code := getattr(value, "__code__", None):
        constants = [constant for constant in code.co_consts if not inspect.iscode(constant)]
        return digest([code.co_code.hex(), code.co_names, repr(constants)])
    # An address differs in every process, and a path is private.
    text = re.sub(r" at 0x[0-9a-f]+", "", str(value))
    return digest(text) if len(text) > 40 or text.count("/") > 1 else text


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
