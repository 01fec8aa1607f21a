"""Measuring in processes of their own."""

import importlib
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def fresh_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def measure(benchmark: str) -> dict[str, float]:
    return importlib.import_module(f"benchmarks.{benchmark}").measure()


def timed(folder: Path, *arguments: object, prints: str = "", fails: bool = False) -> tuple[float, float]:
    """The seconds and peak gigabytes of `python ARGUMENTS`, start-up included, which must end as expected."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if bool(status) != fails or prints not in printed:
        raise RuntimeError(f"{' '.join(command)} ended with status {status}:\n{printed[-2000:]}")
    return time.perf_counter() - started, gigabytes(usage)


def gigabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
