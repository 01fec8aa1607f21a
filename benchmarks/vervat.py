"""VerVAT's training time beside the textbook version's."""

from benchmarks import patterns
from benchmarks.contest import compare

# The first is the paper's batch on the main data set; the last is long enough to converge.
CASES = {
    "lfw": (["experiment=lfw_vervat", "trainer.max_epochs=6"], [0]),
    "colour": ([*patterns.OVERRIDES, "method=vervat", "data.labeled=320", "trainer.max_epochs=2"], [0]),
    "usps": (["experiment=usps_vervat", "data.labeled=160", "budget=quick"], [0, 1, 2]),
}


def measure() -> dict[str, float]:
    return compare(CASES, ("textbook", "suite", "suite in float32"))
