"""A truth column, whose values may be numbers, words or true and false, and be spelled in several ways."""

import unicodedata

import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.core.io.numbers import NO_VALUE, WORDS


class TruthColumn:
    """Which value is the signal's can be settled only when all are known, so each first gets a code."""

    def __init__(self, column: str, signal: str | None, marker: float | None) -> None:
        self.column = column
        self.signal = signal
        self.absent = [*NO_VALUE, _spelling(marker or "")]
        self.code_of: dict[str, int] = {}

    def codes(self, cells: pd.Series) -> np.ndarray:
        """-1 where there is no label."""
        positions, values = pd.factorize(cells)
        words = map(_spelling, values)
        codes = [-1 if word in self.absent else self.code_of.setdefault(word, len(self.code_of)) for word in words]
        return np.array([*codes, -1], np.int32)[positions]

    def as_numbers(self, codes: np.ndarray) -> np.ndarray:
        """NaN for a word."""
        return pd.to_numeric(pd.Series(list(self.code_of)), errors="coerce").to_numpy(np.float32)[codes]

    def is_signal(self, codes: np.ndarray) -> np.ndarray:
        known = self.signal is not None or self.code_of.keys() <= {"1", "0", "-1"}
        if known and (wanted := _spelling("1" if self.signal is None else self.signal)) in self.code_of:
            return codes == self.code_of[wanted]
        if known and len(self.code_of) == 1:
            return np.zeros(len(codes), bool)
        problem = f"No event has {self.column} = {wanted}" if known else "data.signal is not set"
        values = ", ".join(sorted(self.code_of)[:12])
        raise SuiteError(f"{problem}. Set data.signal to the signal's value of '{self.column}', among: {values}.")


def _spelling(value: object) -> str:
    """One for S and s, and one for 1, 1.0 and TRUE."""
    word = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    try:
        return f"{float(WORDS.get(word, word).replace(',', '.')):.15g}"
    except ValueError:
        return word
