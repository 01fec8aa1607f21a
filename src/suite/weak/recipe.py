"""The part of a saved model that works out expressions and categories from a table's columns."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from suite.core.io.tables import require_columns
from suite.core.saved_model import Portable
from suite.weak.io.base import Chunk
from suite.weak.io.columns.features import Features
from suite.weak.networks import event_matrix


class Recipe(Portable):
    def __init__(
        self, names: list[str], computed: list[str], categories: dict[str, list[str]], missing: float | None
    ) -> None:
        super().__init__(names=names, computed=computed, categories=categories, missing=missing)
        self.features = Features(names, computed, categories, missing)

    @classmethod
    def of(cls, features: Features) -> "Recipe":
        categories = {column: list(codes) for column, codes in features.code_of.items()}
        return cls(features.names, list(features.expressions), categories, features.missing)

    def table(self, events: Any, columns: list[str]) -> Chunk:
        """An array holds codes in place of text."""
        if isinstance(events, Chunk):
            return events
        if isinstance(events, pd.DataFrame | Mapping):
            spelled = require_columns(columns, [name for name in events if isinstance(name, str)], "The table")
            return Chunk(pd.DataFrame({name: events[own] for name, own in spelled.items()}, copy=False), "The table")
        return Chunk(self.features.decoded(event_matrix(events, columns).detach().cpu().numpy(), columns), "The array")
