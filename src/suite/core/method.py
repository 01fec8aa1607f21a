"""The base of every LightningModule: learning curves without waiting on the device."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from lightning import LightningDataModule, LightningModule
from torch import Tensor


def cosine_decay(done: float) -> float:
    """The share of the learning rate that is left after the share `done` of a schedule."""
    return (1 + math.cos(math.pi * done)) / 2


class Method(LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self._recorded: dict[str, list[Tensor]] = {}

    def record(self, name: str, value: Tensor) -> None:
        """Add a scalar to this epoch's mean of `name`. Unlike `self.log`, it costs a step almost nothing."""
        self._recorded.setdefault(name, []).append(value.detach())

    def adam(self, parameters: Iterable[Any], **options: Any) -> torch.optim.Adam:
        # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
        return torch.optim.Adam(parameters, fused=not self.trainer.gradient_clip_val, **options)

    def finish_epoch(self) -> dict[str, float]:
        """This epoch's point on each learning curve. Extend it to act on them before the checkpoint is saved."""
        means = {name: torch.stack(values).float().mean().item() for name, values in self._recorded.items()}
        self._recorded = {}
        return means

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """Batches are cut from tensors that lie on the device already."""
        return batch


# Runs a job's Trainer.
Train = Callable[[Method, LightningDataModule], object]
