"""A feature is a column of numbers, a column of categories, or an expression. Training and scoring read it here."""

import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from suite.core.errors import SettingError, SuiteError
from suite.core.io.tables import match_columns
from suite.weak.io.base import Chunk
from suite.weak.io.columns.expression import Expression
from suite.weak.io.columns.names import has_no_value, looked_up, name_of
from suite.weak.io.markers import without_marker

MOST_CATEGORIES = 1000
OPERATOR = re.compile(r"[-+*/%()<>=!&|`]")


def expressions_among(names: Sequence[str], columns: Sequence[str], source: object) -> list[str]:
    """A column's own name comes first, though it be `hours-per-week`."""
    found = []
    for name in names:
        if not OPERATOR.search(name) or match_columns([name], columns, source):
            continue
        # With no column in it, it is more likely a mistyped name.
        if any(match_columns([word], columns, source) for word in re.findall(r"(?<=`)[^`]+(?=`)|[\w.]+", name)):
            found.append(name)
    return found


class Features:
    """`categories` maps a column of text to its values, whose positions are its codes."""

    def __init__(
        self, names: list[str], computed: Collection[str], categories: dict[str, list[str]], missing: float | None
    ) -> None:
        self.names = names
        self.expressions = {name: Expression(name, "The feature ") for name in computed}
        self.missing = missing
        needed = (self.expressions[name].columns if name in computed else [name] for name in names)
        self.columns = list(dict.fromkeys(column for columns in needed for column in columns))
        self.code_of = {column: {name: code for code, name in enumerate(known)} for column, known in categories.items()}
        # Of a column that is only compared with some words, those words are all that the model knows.
        self.words: dict[str, list[str]] = {}
        for name, expression in self.expressions.items():
            if not expression.columns:
                raise SettingError(f"The feature {name} uses no column.")
            for column, words in expression.words.items():
                self.words[column] = list(dict.fromkeys([*self.words.get(column, []), *words]))
        self.text_columns = [column for column in self.columns if column in categories or column in self.words]
        # The columns of numbers that only expressions use, and [operands, events]: some training events' values.
        self.operands = [column for column in self.columns if column not in (*names, *self.text_columns)]
        self.operand_sample = np.zeros((len(self.operands), 0), np.float32)

    @property
    def categories(self) -> dict[str, list[str]]:
        """For every column of text."""
        return {
            name: list(self.code_of[name]) if name in self.code_of else self.words[name] for name in self.text_columns
        }

    def matrix(self, chunk: Chunk, learn: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """[features, rows] in float32 with NaN where one is missing, and [rows]: whether a category is unknown.

        With `learn`, a new category gets the next code.
        """
        values, unknown = np.empty((len(self.names), len(chunk)), np.float32), np.zeros(len(chunk), bool)
        for row, name in zip(values, self.names, strict=True):
            if name in self.code_of:
                codes = looked_up(chunk.cells[name], partial(self._code, name, learn), np.nan)
                row[:], unknown = np.where(codes < 0, np.nan, codes), unknown | (codes < 0)
            elif name in self.expressions:
                row[:] = self._computed(self.expressions[name], chunk)
            else:
                row[:] = self.numbers(chunk, name)
        return values, unknown

    def operand_values(self, chunk: Chunk) -> np.ndarray:
        """[operands, rows]"""
        values = [self.numbers(chunk, name) for name in self.operands]
        return np.array(values, np.float32).reshape(len(values), len(chunk))

    def keep_categories_of(self, features: np.ndarray, training_rows: int) -> None:
        """Code [rows, features] anew, by the training rows' categories with the commonest first. Others become NaN."""
        for column, codes in self.code_of.items():
            values, names = features[:, self.names.index(column)], list(codes)
            old = np.nan_to_num(values, nan=len(names)).astype(int)
            counts = np.bincount(old[:training_rows], minlength=len(names))
            kept = sorted(np.flatnonzero(counts[: len(names)]), key=lambda code: (-counts[code], names[code]))
            new = np.full(len(names) + 1, np.nan)
            new[kept] = np.arange(len(kept))
            values[:] = new[old]
            self.code_of[column] = {names[code]: position for position, code in enumerate(kept)}

    def key_columns(self, chunk: Chunk, matrix: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """What an event is known by: its columns, since codes and the last digit of an expression may differ."""
        for name in self.columns:
            if name in self.text_columns:
                yield looked_up(chunk.cells[name], _checksum, np.nan)
            elif matrix is not None and name in self.names:
                yield matrix[self.names.index(name)]
            else:
                yield self.numbers(chunk, name)

    def numbers(self, chunk: Chunk, column: str) -> np.ndarray:
        return without_marker(chunk.matrix([column])[0], self.missing)

    def decoded(self, values: np.ndarray, columns: list[str]) -> pd.DataFrame:
        """From [rows, columns] that hold codes in place of text. Any other number is an unknown category."""
        cells = pd.DataFrame(values, columns=columns, copy=False)
        for name, known in self.categories.items():
            cells[name] = cells[name].map(dict(enumerate(known))).fillna("\ufffd").where(cells[name].notna(), "")
        return cells

    def _computed(self, expression: Expression, chunk: Chunk) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = without_marker(expression.values(chunk).astype(np.float32), None)
        for column in expression.columns:
            if column not in expression.words:
                values[np.isnan(self.numbers(chunk, column))] = np.nan
        return values

    def _code(self, column: str, learn: bool, cell: Any) -> float:
        if has_no_value(name := name_of(cell)):
            return np.nan
        codes = self.code_of[column]
        if learn and codes.setdefault(name, len(codes)) >= MOST_CATEGORIES:
            raise SuiteError(
                f"The column '{column}' holds text, such as '{next(iter(codes))}', with over {MOST_CATEGORIES:,} "
                "different values. That is too many for categories: merge the rare ones, or leave it out of "
                "data.features. If it should hold numbers, write NA where it has none."
            )
        return codes.get(name, -1)


def _checksum(cell: Any) -> float:
    """Short enough for float32."""
    return np.nan if has_no_value(name := name_of(cell)) else zlib.crc32(name.encode(errors="replace")) % 2**24
