"""Where training spends its time, by kind of operation, and how near its arithmetic comes to the machine's rate.

PyTorch's own profiler fragments the heap, and then charges the page faults to whichever operation meets them.
"""

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.benchmark import Timer
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import simclr, suite_side
from suite.core import hardware
from suite.core.runs import training

CASES = {
    "vervat, lfw": ["experiment=lfw_vervat", "trainer.max_epochs=2"],
    "vervat, usps": ["experiment=usps_vervat", "data.labeled=160", "budget=quick", "trainer.max_epochs=3"],
    "siamese, digits": ["experiment=digits_siamese", "column=second", "budget=quick"],
}
KINDS = {"convolutions and products": ("convolution", "mm"), "pooling": ("pool",), "batch norm": ("batch_norm",)}


class OperationTimer(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.seconds: Counter[str] = Counter()

    def __torch_dispatch__(self, operation: Callable, types: tuple, args: tuple = (), kwargs: dict | None = None):
        started = time.perf_counter()
        result = operation(*args, **kwargs or {})
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        self.seconds[str(operation)] += time.perf_counter() - started
        return result

    def seconds_in(self, parts: tuple[str, ...]) -> float:
        return sum(taken for name, taken in self.seconds.items() if any(part in name for part in parts))


def measure() -> dict[str, float]:
    device = hardware.choose_device("auto", 1)
    figures = {f"matrix rate, {dtype}: GFLOP/s": matrix_rate(device, dtype) for dtype in _number_formats(device)}
    with tempfile.TemporaryDirectory() as scratch:
        quiet = [f"paths.runs='{scratch}/runs'", "overwrite=true", "trainer.enable_progress_bar=false"]
        trainings = {case: partial(suite_side.finished_run, *overrides, *quiet) for case, overrides in CASES.items()}
        for case, train in (trainings | {"fusion's network, lfw": partial(simclr.train, "suite", "lfw")}).items():
            timer, counter = OperationTimer(), FlopCounterMode(display=False)
            # The undisturbed run comes last, when everything is imported.
            *_, whole = (training_seconds(train, mode) for mode in (counter, timer, nullcontext()))
            figures[f"{case}: GFLOP/s"] = counter.get_total_flops() / whole / 1e9
            seconds = {kind: timer.seconds_in(parts) for kind, parts in KINDS.items()}
            # Timing a small operation costs as much as the operation, so those are not told from Python's share.
            seconds["small operations, Python and Lightning"] = whole - sum(seconds.values())
            figures |= {f"{case}: {kind}, %": 100 * taken / whole for kind, taken in seconds.items()}
    return figures


def training_seconds(train: Callable[[], object], mode: AbstractContextManager) -> float:
    """The time that `train` spends in the suite's fitting, which runs under `mode`."""
    fit, seconds = training.fit, []

    def observed(*arguments: object) -> None:
        started = time.perf_counter()
        with mode:
            fit(*arguments)
        seconds.append(time.perf_counter() - started)

    with patch.object(training, "fit", observed):
        train()
    return sum(seconds)


def matrix_rate(device: torch.device, dtype: torch.dtype, side: int = 2048) -> float:
    matrix = torch.randn(side, side, device=device, dtype=dtype)
    timer = Timer("matrix @ matrix", globals={"matrix": matrix}, num_threads=torch.get_num_threads())
    return 2 * side**3 / timer.blocked_autorange(min_run_time=1).median / 1e9


def _number_formats(device: torch.device) -> list[torch.dtype]:
    return [torch.float32, torch.bfloat16] if hardware.has_bfloat16(device) else [torch.float32]
