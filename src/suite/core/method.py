"""The base of every LightningModule: learning curves without waiting on the device, and checkpoints without pickles."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import torch
from lightning import LightningDataModule, LightningModule
from torch import Tensor, nn

from suite.core.errors import SuiteError
from suite.core.saved_model import Portable, blueprint_of, rebuild

# Lightning's own default, for a Trainer that is limited by time or by a callback alone.
UNLIMITED_EPOCHS = 1000


def cosine_decay(done: float) -> float:
    """The share of the learning rate that is left after the share `done` of a schedule."""
    return (1 + math.cos(math.pi * min(done, 1))) / 2


class Method(LightningModule):
    """It notes its constructor's arguments, so a subclass needs no `save_hyperparameters`."""

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        method = super().__new__(cls)
        _, *names = inspect.signature(cls.__init__).parameters
        vars(method)["_given"] = dict(zip(names, arguments, strict=False)) | named
        return method

    def __init__(self) -> None:
        given = vars(self).pop("_given")
        super().__init__()
        given = {name: value.item() if isinstance(value, np.generic) else value for name, value in given.items()}
        self._set_hparams({name: value for name, value in given.items() if _is_plain(value)})
        self._parts = {name: self.described(value) for name, value in given.items() if not _is_plain(value)}
        self._recorded: dict[str, list[Tensor]] = {}
        self._finished: tuple[object, dict[str, float]] = (None, {})

    def record(self, name: str, value: Tensor) -> None:
        """Add a scalar to this epoch's mean of `name`. Unlike `self.log`, it costs a step almost nothing."""
        self._recorded.setdefault(name, []).append(value.detach())

    def adam(self, parameters: Iterable[Any], **options: Any) -> torch.optim.Adam:
        # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
        return torch.optim.Adam(parameters, fused=not self.trainer.gradient_clip_val, **options)

    @property
    def planned_epochs(self) -> int:
        """The length of the schedule."""
        epochs, steps = self.trainer.max_epochs or 0, self.trainer.max_steps
        if epochs > 0:
            return epochs
        batches = self.trainer.num_training_batches / self.trainer.accumulate_grad_batches
        return math.ceil(steps / batches) if steps > 0 and 0 < batches < math.inf else UNLIMITED_EPOCHS

    def finish_epoch(self) -> dict[str, float]:
        """This epoch's point on each learning curve. Extend it to act on them before the checkpoint is saved."""
        means = {name: torch.stack(values).float().mean().item() for name, values in self._recorded.items()}
        self._recorded = {}
        return means

    def epoch_point(self) -> dict[str, float]:
        """For callbacks, some of which Lightning calls before the module at an epoch's end, and some after."""
        if (moment := (id(self.trainer), self.current_epoch, self.global_step)) != self._finished[0]:
            self._finished = moment, self.finish_epoch()
        return self._finished[1]

    def on_train_epoch_end(self) -> None:
        self.log_dict(self.epoch_point(), prog_bar=True)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """Our training batches are cut from tensors that lie on the device already."""
        if dataclasses.is_dataclass(batch):
            return batch
        return super().transfer_batch_to_device(batch, device, dataloader_idx)

    @classmethod
    def described(cls, argument: Any) -> dict[str, Any]:
        """What a checkpoint keeps of an argument that is no plain value: enough for `restored`, or nothing."""
        if isinstance(argument, Portable):
            return {"module": blueprint_of(argument)}
        if isinstance(argument, nn.Module):
            return {"own_module": type(argument).__name__}
        return {"tensor": argument.cpu()} if isinstance(argument, Tensor) else {}

    @classmethod
    def restored(cls, name: str, description: dict[str, Any]) -> Any:
        if "own_module" in description:
            raise SuiteError(
                f"The checkpoint holds the weights of your {description['own_module']}, and not its code. Pass a new "
                f"one to load them into: load_from_checkpoint(path, {name}=...)."
            )
        return rebuild(description["module"]) if "module" in description else description["tensor"]

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["parts"] = self._parts

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, map_location: Any = None, **options: Any) -> Self:  # type: ignore[override]
        """Lightning's, with the network rebuilt from its description, and nothing unpickled."""
        options = {"weights_only": True} | options
        parts = torch.load(checkpoint_path, map_location="cpu", weights_only=options["weights_only"]).get("parts", {})
        if hasattr(checkpoint_path, "seek"):
            checkpoint_path.seek(0)
        restored = {name: cls.restored(name, part) for name, part in parts.items() if part and name not in options}
        return super().load_from_checkpoint(checkpoint_path, map_location, **restored, **options)


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    if type(value) is dict:
        return all(map(_is_plain, value.items()))
    return type(value) in (bool, int, float, str, type(None))


# Runs a job's Trainer.
Train = Callable[[Method, LightningDataModule], object]
