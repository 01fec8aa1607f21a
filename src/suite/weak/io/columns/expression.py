"""A cut or a feature such as `abs(eta) < 2.4`, written as in ROOT or in Python. It is parsed, and never run as code."""

import ast
import re
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from operator import methodcaller
from typing import Any, Protocol

import numpy as np

from suite.core.errors import SettingError, SuiteError
from suite.weak.io.base import EXACT_FLOATS, Chunk

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
FUNCTIONS = {name: getattr(np, name) for name in ("abs", "fabs", "sqrt", "log", "exp", "sin", "cos", "sinh", "cosh")}
# `~` binds as tightly as ROOT's `!`, which Python's `not` does not.
SPELLINGS = {"&&": " and ", "&": " and ", "||": " or ", "|": " or ", "!": "~", "true": "True", "false": "False"}
TEXT = r""""[^"]*"|'[^']*'"""
TOKEN = re.compile(rf"`[^`]*`|{TEXT}|&&?|\|\|?|!(?!=)|\btrue\b|\bfalse\b")
# As in `trigger & 4`, where the number is no side of a comparison with something else.
BIT_TEST = re.compile(rf"([A-Za-z_][\w.]*|`[^`]*`)\s*&\s*(0[xb][0-9a-fA-F]+|\d+)(?![\w.]|\s*[-+*/<>])|{TEXT}|`[^`]*`")


class Arithmetic(Protocol):
    """What an expression is worked out in. A value is a Python number, or what these methods return."""

    def column(self, name: str) -> Any: ...

    def holds(self, name: str, word: str) -> Any: ...

    def on_whole_numbers(self, operator: np.ufunc, name: str, number: int) -> Any: ...

    def apply(self, function: Callable[..., Any], *values: Any) -> Any: ...

    def truth(self, values: Any, refusal: SettingError | None) -> Any:
        """False where there is no value. The `refusal` is for numbers other than 0 and 1."""


Step = Callable[[Arithmetic], Any]


class Expression:
    def __init__(self, text: str, setting: str) -> None:
        self.text = text
        self.setting = setting
        self.columns: list[str] = []
        self.words: dict[str, list[str]] = {}  # a column of text -> what it is compared with
        self._quoted: dict[str, str] = {}
        self._bitwise = False
        try:
            python = TOKEN.sub(self._respell, BIT_TEST.sub(_bit_call, text))
            self.evaluate = self._step(ast.parse(python.strip(), mode="eval").body)
        except (SyntaxError, RecursionError, OverflowError) as error:
            raise self._refusal("it") from error

    def values(self, chunk: Chunk) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self.evaluate(_OnChunk(chunk)), len(chunk))

    def _respell(self, token: re.Match[str]) -> str:
        if token[0].startswith("`"):
            self._quoted[name := f"_quoted_{len(self._quoted)}"] = token[0][1:-1]
            return name
        self._bitwise |= token[0] in ("&", "|")
        return SPELLINGS.get(token[0], token[0])

    def _step(self, node: ast.expr) -> Step:
        match node:
            case ast.Constant(int() | float() as value) if isinstance(value, float) or value < EXACT_FLOATS:
                number = float(value)
                return lambda _: number
            case ast.Name() | ast.Attribute():
                return methodcaller("column", self._column(node))
            case ast.Call(ast.Name("bits"), [ast.Name() | ast.Attribute() as operand, ast.Constant(int() as mask)], []):
                return methodcaller("on_whole_numbers", np.bitwise_and, self._column(operand), mask)
            case ast.BinOp(ast.Name() | ast.Attribute() as operand, ast.Mod(), ast.Constant(int() as divisor)) if (
                divisor
            ):
                return methodcaller("on_whole_numbers", np.mod, self._column(operand), divisor)
            case ast.Compare(
                ast.Name() as column, [ast.Eq() | ast.NotEq() as test], [ast.Constant(str() as word)]
            ) | ast.Compare(ast.Constant(str() as word), [ast.Eq() | ast.NotEq() as test], [ast.Name() as column]):
                self.words.setdefault(name := self._column(column), []).append(word)
                holds = methodcaller("holds", name, word)
                return holds if isinstance(test, ast.Eq) else _applied(np.logical_not, holds)
            case ast.Compare(left, tests, others) if all(type(test) in OPERATORS for test in tests):
                if any(ast.unparse(middle).startswith("bits(") for middle in others[:-1]):
                    raise self._refusal("a single & between two comparisons, which could also test a bit")
                pairs = zip(tests, pairwise(map(self._step, [left, *others])), strict=True)
                steps = [_applied(OPERATORS[type(test)], *pair) for test, pair in pairs]
                return reduce(partial(_applied, np.logical_and), steps)
            case ast.BoolOp(operator, operands):
                return reduce(partial(_applied, OPERATORS[type(operator)]), map(self._truth, operands))
            case ast.BinOp(left, arithmetic, right) if type(arithmetic) in OPERATORS:
                return _applied(OPERATORS[type(arithmetic)], self._step(left), self._step(right))
            case ast.UnaryOp(sign, operand):
                return _applied(OPERATORS[type(sign)], self._step(operand))
            case ast.Call(ast.Name(function), [argument], []) if function in FUNCTIONS:
                return _applied(FUNCTIONS[function], self._step(argument))
        raise self._refusal(f"'{ast.unparse(node)}'")

    def _truth(self, node: ast.expr) -> Step:
        """On other numbers than 0 and 1, a single & or | means one thing in ROOT and another to a reader."""
        step, part = self._step(node), f"'{ast.unparse(node)}' beside a single & or |, as it is not true or false"
        return lambda arithmetic: arithmetic.truth(step(arithmetic), self._refusal(part) if self._bitwise else None)

    def _column(self, node: ast.expr) -> str:
        """A branch's name may hold dots."""
        written = ast.unparse(node)
        if (name := self._quoted.get(written, written)) not in self.columns:
            self.columns.append(name)
        return name

    def _refusal(self, part: str) -> SettingError:
        return SettingError(
            f"{self.setting}{self.text} is not valid: cannot read {part}. Use columns, numbers, + - * / % **, "
            f"comparisons, && || !, column & 4, column == 'text' and {', '.join(FUNCTIONS)}. "
            "Put an odd name in `backticks`."
        )


class Selection(Expression):
    def __init__(self, text: str) -> None:
        super().__init__(text, "data.selection=")

    def __call__(self, chunk: Chunk) -> np.ndarray:
        return np.nan_to_num(self.values(chunk)) != 0


def _bit_call(match: re.Match[str]) -> str:
    return f"bits({match[1]}, {match[2]})" if match[1] else match[0]


def _applied(function: Callable[..., Any], *steps: Step) -> Step:
    return lambda arithmetic: arithmetic.apply(function, *(step(arithmetic) for step in steps))


class _OnChunk:
    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk

    def column(self, name: str) -> np.ndarray:
        """NumPy compares float32 with a Python number in float32, so `wp == 0.3` holds in every format."""
        cells = self.chunk.cells[name]
        return cells.to_numpy() if cells.dtype == np.float32 else self.chunk.numbers(name)

    def holds(self, name: str, word: str) -> np.ndarray:
        return _as_floats((self.chunk.text(name) == word).to_numpy(bool))

    def on_whole_numbers(self, operator: np.ufunc, name: str, number: int) -> np.ndarray:
        """& and % need the low bits of a 64-bit trigger word or event number, which floats lose."""
        chunk, values = self.chunk, self.chunk.numbers(name)
        known = np.isfinite(values)
        if abs(values[known]).max(initial=number) < EXACT_FLOATS:
            return self.apply(
                operator, values if operator is np.mod else np.where(known, values, 0).astype(int), number
            )
        digits = chunk.text(name)[known]
        if not digits.str.fullmatch(r"-?\d+").all():
            raise SuiteError(f"{chunk.source}: '{name}' is read as floats, which lose digits that & and % need.")
        exact = np.full(len(chunk), np.nan if operator is np.mod else 0.0)
        exact[known] = operator(np.array([int(cell) for cell in digits], object), number)
        return exact

    def apply(self, function: Callable[..., Any], *values: Any) -> Any:
        return _as_floats(function(*values))

    def truth(self, values: Any, refusal: SettingError | None) -> Any:
        if refusal and not np.isin(np.nan_to_num(values), (0, 1)).all():
            raise refusal
        return np.nan_to_num(values)


def _as_floats(values: Any) -> Any:
    """So that (a > 1) + (b > 1) counts. float32 and Python's numbers stay what they are: see `column`."""
    if np.ndim(values) == 0:
        return float(values)
    return values if values.dtype == np.float32 else np.asarray(values, np.float64)
