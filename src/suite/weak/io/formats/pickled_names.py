"""The names that pandas stores in HDF5 as pickles, read as data. Nothing that a pickle refers to is imported or run."""

import pickletools
from itertools import pairwise
from typing import Any

import numpy as np

CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
CALLS = {"REDUCE": 2, "STACK_GLOBAL": 2, "NEWOBJ": 2, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "EMPTY_TUPLE": 0}


def pickled_names(pickled: bytes) -> list[Any]:
    """The items of a list, or of a NumPy array of objects. Raises ValueError for all but text, numbers and tuples."""
    stack: list[Any] = []
    memo: dict[int, Any] = {}
    marks: list[int] = []

    def taken(start: int) -> list[Any]:
        items, stack[start:] = stack[start:], []
        return items

    for step, argument, _ in pickletools.genops(pickled):
        match step.name:
            case "PROTO" | "FRAME" | "STOP":
                pass
            case "MARK":
                marks.append(len(stack))
            case "PUT" | "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(memo[argument or 0])
            case "LIST" | "EMPTY_LIST":
                stack.append(taken(marks.pop()) if step.name == "LIST" else [])
            case "TUPLE":
                stack.append(tuple(taken(marks.pop())))
            case "APPEND" | "APPENDS":
                items = taken(marks.pop() if step.name == "APPENDS" else -1)
                stack[-1].extend(items)
            case "BUILD":
                # An array's state ends with its items.
                state = stack.pop()
                stack[-1] = state[-1] if isinstance(state[-1], list) else stack[-1]
            case name if name in CALLS:
                items = taken(len(stack) - CALLS[name])
                stack.append(_Call(items) if name in ("REDUCE", "NEWOBJ") else tuple(items))
            case name if name in CONSTANTS or argument is not None:
                stack.append(CONSTANTS.get(name, argument))
            case name:
                raise ValueError(f"a name is stored as {name}")
    return [_plain(name) for name in stack[-1]]


def pickled_text(pickled: bytes, key: str) -> str | None:
    """The text that a dictionary holds under `key`."""
    values = (argument for step, argument, _ in pickletools.genops(pickled) if step.name != "PUT")
    return next((value for before, value in pairwise(values) if before == key and isinstance(value, str)), None)


class _Call(list):
    """A function's name and its arguments."""


def _plain(name: Any) -> Any:
    match name:
        case _Call(["_codecs encode", (str() as text, "latin1")]):
            return text.encode("latin-1")
        case _Call([function, (_Call([_, (str() as kind, *_)]), data)]) if "scalar" in function and kind[0] in "iufU":
            return np.frombuffer(_plain(data), kind)[0].item()
        case tuple():
            return tuple(map(_plain, name))
        case str() | bytes() | int() | float() | None:
            return name
    raise ValueError("a name is neither text nor a number")
