"""The start of a scorer's ONNX graph: from a table's columns to the features, as `Features.matrix` computes them."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from suite.weak.io.columns.features import Features

ARITHMETIC: dict[Any, str] = {
    np.negative: "Neg",
    np.positive: "Identity",
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.power: "Pow",
    np.abs: "Abs",
    np.fabs: "Abs",
    **{getattr(np, name): name.capitalize() for name in ("sqrt", "log", "exp", "sin", "cos", "sinh", "cosh")},
}
COMPARISONS: dict[Any, str] = {
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.equal: "Equal",
}


class GraphFeatures:
    """An `Arithmetic` whose values are the names of nodes, each [1, events] in float32. Text comes as codes."""

    def __init__(self, add: Callable[..., str], features: Features, columns: list[str], table: str) -> None:
        self.add, self.features = add, features
        self.raw = {name: add("Gather", table, [number]) for number, name in enumerate(columns)}

    def rows(self, z: list[str]) -> tuple[str, list[str]]:
        """[features and `z`, events], and for each column of categories where its code is unknown."""
        add, rows, unknown = self.add, [], []
        for name in self.features.names:
            if name in self.features.code_of:
                code, last = self.raw[name], len(self.features.code_of[name]) - 1.0
                known = add("Equal", code, add("Round", add("Clip", code, 0.0, last)))
                rows.append(add("Where", known, code, np.nan))
                unknown.append(add("Not", add("Or", known, add("IsNaN", code))))
            elif expression := self.features.expressions.get(name):
                operands = (self._number(column) for column in expression.columns if column not in expression.words)
                gaps = (add("Mul", operand, 0.0) for operand in operands)
                rows.append(reduce(lambda value, gap: add("Add", value, gap), gaps, expression.evaluate(self)))
            else:
                rows.append(self._number(name))
        return add("Concat", *rows, *map(self._number, z), axis=0), unknown

    def column(self, name: str) -> str:
        return self.raw[name]

    def holds(self, name: str, word: str) -> str:
        known = self.features.categories[name]
        return self.apply(np.equal, self.raw[name], float(known.index(word)) if word in known else np.nan)

    def on_whole_numbers(self, operator: np.ufunc, name: str, number: int) -> str:
        if operator is np.mod:
            return self.apply(np.mod, self.raw[name], float(number))
        value, bits = self.raw[name], [2.0**place for place in range(number.bit_length()) if number >> place & 1]
        parts = (self.add("Sub", self.apply(np.mod, value, 2 * bit), self.apply(np.mod, value, bit)) for bit in bits)
        return self.add("Sum", self.add("Mul", value, 0.0), *parts)

    def apply(self, function: Callable[..., Any], *values: Any) -> str:
        add = self.add
        if function in ARITHMETIC:
            return add(ARITHMETIC[function], *values)
        if function is np.mod:
            return add("Sub", values[0], add("Mul", values[1], add("Floor", add("Div", *values))))
        if function in COMPARISONS:
            holds = add(COMPARISONS[function], *values)
        elif function is np.not_equal:
            holds = add("Not", add("Equal", *values))
        else:
            zeros = [add("Equal", value, 0.0) for value in values]
            holds = (
                zeros[0] if len(zeros) == 1 else add("Not", add("Or" if function is np.logical_and else "And", *zeros))
            )
        return add("Cast", holds, to=TensorProto.FLOAT)

    def truth(self, values: Any, refusal: Exception | None) -> str:
        return self.add("Where", self.add("IsNaN", values), 0.0, values)

    def _number(self, name: str) -> str:
        """NaN in place of the marker."""
        value, marker = self.raw[name], self.features.missing
        return value if marker is None else self.add("Where", self.add("Equal", value, float(marker)), np.nan, value)
