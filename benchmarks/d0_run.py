"""A default run on the LHCb D0 table in $SUITE_DATA, from a table of fractions, as the whole command."""

import tempfile
from pathlib import Path

from benchmarks.timing import timed
from benchmarks.yardstick.tables import lhcb_d0


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table = lhcb_d0(0, folder)
        table.events.to_csv(folder / "d0.csv", index=False)
        seconds, gigabytes = timed(folder, "-m", "suite.run", *table.settings, "data.files=d0.csv", "data.folds=null")
    return {"default run on 88,000 events: seconds": seconds, "default run on 88,000 events: peak GB": gigabytes}
