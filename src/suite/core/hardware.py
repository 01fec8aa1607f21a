"""Choosing the device and number format, and describing them in a result."""

import ctypes
import itertools
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from suite.core.errors import SettingError, SuiteError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
# Lightning's names, long and short, of the formats that keep the weights in float32.
PRECISIONS = {name: full for full in ("32-true", "bf16-mixed", "16-mixed") for name in (full, full.split("-")[0])}


def choose_device(accelerator: str, devices: Any, slot: int = 0) -> torch.device:
    """`devices` is 1, or a list with the index of one GPU. Jobs in different slots take different GPUs."""
    indexed = isinstance(devices, list) and len(devices) == 1 and isinstance(devices[0], int)
    if devices not in (1, "auto") and not indexed:
        raise SuiteError(
            f"trainer.devices={devices}: one run uses one device. To use several, spread a sweep's runs over "
            "them with `-m hydra/launcher=joblib`."
        )
    if accelerator not in ("auto", "cpu", "cuda", "gpu"):
        raise SuiteError(f"trainer.accelerator={accelerator} is not supported: use auto, cpu or cuda.")
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if accelerator == "cpu" or (accelerator == "auto" and not cards):
        return torch.device("cpu")
    if not cards or (indexed and devices[0] >= cards):
        raise SuiteError(f"trainer.accelerator={accelerator}, devices={devices}: PyTorch sees {cards} GPUs.")
    return torch.device("cuda", devices[0] if indexed else slot % cards)


@contextmanager
def free_slot(folder: Path | None) -> Iterator[int]:
    """The lowest number that no other running job of this sweep holds on this machine."""
    if folder is None:
        yield 0
        return
    with ExitStack() as held:
        for slot in itertools.count():
            try:
                held.enter_context(FileLock(folder / f"{platform.node()}-{slot}.slot", timeout=0))
                break
            except Timeout:
                continue
        yield slot


def has_bfloat16(device: torch.device) -> bool:
    """Native support only: emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def choose_precision(precision: Any, device: torch.device) -> str:
    if precision == "auto":
        return "bf16-mixed" if has_bfloat16(device) else "32-true"
    if str(precision) not in PRECISIONS:
        raise SettingError(
            f"trainer.precision={precision} is not supported: use auto, 32-true, bf16-mixed or 16-mixed."
        )
    return PRECISIONS[str(precision)]


def keep_freed_memory() -> None:
    """glibc returns every large tensor to the kernel, and faulting it in again can take half of a CPU step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(M_MMAP_THRESHOLD, 1 << 28)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)


def describe_hardware(device: torch.device) -> dict[str, Any]:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else torch.cpu.get_capabilities()["cpu_name"]
    return {"device": device.type, "name": name, "threads": torch.get_num_threads()}


def library_versions() -> dict[str, str]:
    libraries = ("torch", "lightning", "torchmetrics", "hydra-core", "numpy")
    return {"python": platform.python_version(), **{name: version(name) for name in libraries}}
