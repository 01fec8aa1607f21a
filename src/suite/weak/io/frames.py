"""An event table that comes from Python."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from suite.core.errors import SuiteError
from suite.weak.io.base import Source, row_ranges


class FrameSource(Source):
    """A data frame, or what pandas makes one of. Rows are named by their position."""

    def __init__(self, events: Any) -> None:
        super().__init__(Path("The data frame"))
        try:
            frame = events.to_pandas() if hasattr(events, "to_pandas") else pd.DataFrame(events, copy=False)
        except (TypeError, ValueError) as error:
            raise SuiteError(f"events= takes a data frame, or a mapping from names to columns ({error}).") from error
        # ROOT and FITS give big-endian numbers, which pandas cannot index.
        foreign = {name: kind.newbyteorder("=") for name, kind in frame.dtypes.items() if str(kind).startswith(">")}
        self.frame = frame.astype(foreign).infer_objects().rename(columns=str)
        self.columns = list(self.frame.columns)

    def numeric_columns(self) -> list[str]:
        return [name for name, kind in self.frame.dtypes.items() if pd.api.types.is_numeric_dtype(kind)]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        for name in columns:
            if len(self.frame) and pd.api.types.is_list_like(self.frame[name].iloc[0]):
                raise self.jagged(name)
        for rows in row_ranges(len(self.frame)):
            yield self.frame.iloc[rows.start : rows.stop][columns].set_axis(rows)
