import pandas as pd
import pytest

from suite.weak.io import base
from suite.weak.io.sources import chunks_of, open_sources


@pytest.fixture
def read_events(monkeypatch):
    """The columns asked for, or else those of numbers, from all files and across several chunks."""
    monkeypatch.setattr(base, "CHUNK_ROWS", 16)

    def read_events(pattern, columns=(), tree=None):
        sources = open_sources([str(pattern)], tree, columns)
        names = columns or sources[0].numeric_columns()
        return pd.concat([chunk.cells for source in sources for chunk in chunks_of(source, names)], ignore_index=True)

    return read_events
