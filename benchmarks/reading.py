"""Reading event files of each format, in seconds of CPU time."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import uproot

from suite.weak.io.sources import chunks_of, open_sources

COLUMN_ROWS = (2_000_000, 8_000_000)
TABLE_ROWS, TABLE_COLUMNS = 400_000, 20


def measure() -> dict[str, float]:
    rng, figures = np.random.default_rng(0), {}
    with tempfile.TemporaryDirectory() as scratch:
        for rows in COLUMN_ROWS:
            with uproot.recreate(path := Path(scratch, f"{rows}.root")) as file:
                file.mkrntuple("Events", {"x0": rng.random(rows, np.float32)})
            started = time.process_time()
            with uproot.open(path) as file:
                file["Events"]["x0"].array()
            figures[f"RNTuple column of {rows:,} rows, uproot alone"] = time.process_time() - started
            figures[f"RNTuple column of {rows:,} rows"] = _seconds(path)
        frame = pd.DataFrame(rng.standard_normal((TABLE_ROWS, TABLE_COLUMNS), np.float32)).add_prefix("x")
        for name, write in {"CSV": frame.to_csv, "Parquet": frame.to_parquet}.items():
            write(path := Path(scratch, name), index=False)
            figures[f"{name} of {TABLE_ROWS:,} rows and {TABLE_COLUMNS} columns"] = _seconds(path)
    return figures


def _seconds(path: Path) -> float:
    started = time.process_time()
    (source,) = open_sources([str(path)], None, ["x0"])
    for chunk in chunks_of(source, source.columns):
        chunk.matrix(source.columns)
    return time.process_time() - started
