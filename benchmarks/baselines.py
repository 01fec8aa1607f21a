"""The other verification networks' training time beside their textbook versions'."""

from benchmarks import textbook
from benchmarks.contest import compare

METHODS = [name for name in textbook.METHODS if name != "vervat"]


def measure() -> dict[str, float]:
    large = {
        f"{name}, lfw": ([f"experiment=lfw_{name}", "column=second", "trainer.max_epochs=5"], [0]) for name in METHODS
    }
    small = {
        f"{name}, digits": ([f"experiment=digits_{name}", "column=second", "budget=quick"], [0, 1]) for name in METHODS
    }
    return compare(large | small)
