"""Running Lightning's Trainer so that a run can stop at any moment and continue to the same weights."""

import logging
import math
import pickle
import signal
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from lightning import LightningDataModule, LightningModule, Trainer
from lightning.fabric.plugins import TorchCheckpointIO
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import Callback, Checkpoint
from lightning.pytorch.callbacks import ProgressBar as LightningsBar
from lightning.pytorch.utilities.exceptions import SIGTERMException
from tqdm import tqdm

from suite.core.data import derived_seed
from suite.core.errors import Interrupted, SettingError, SuiteError
from suite.core.files import atomic, require_format
from suite.core.method import Method
from suite.core.runs.extensions import listed
from suite.core.runs.identity import code_version
from suite.core.runs.tracking import Tracker

CHECKPOINT = "last.ckpt"
STAGE_CHECKPOINTS = ("fold-[0-9].ckpt", "fold-[0-9][0-9].ckpt")
CHECKPOINT_FORMAT = 1
# An epoch's end is skipped while saving would take more than this share of the time.
CHECKPOINT_TIME_SHARE = 0.02


class Progress(Checkpoint):
    """Seeds each epoch, keeps the learning curves, and saves both with the weights."""

    def __init__(self, seed: int, path: Path, tracker: Tracker) -> None:
        self.seed = seed
        self.path = path
        self.tracker = tracker
        self.history: list[dict[str, float]] = []
        self.earlier_seconds = 0.0
        self._started = time.perf_counter()
        self._next_save = 0.0

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        validates = trainer.enable_validation and any(trainer.num_val_batches)
        for watched in (str(getattr(callback, "monitor", "")) for callback in trainer.callbacks):  # type: ignore[attr-defined]
            if watched.startswith("held_out/"):
                raise SettingError(f"{watched} comes from the test side, which must choose nothing. Monitor another.")
            if watched.startswith("val/") and not validates:
                raise SettingError(
                    f"A callback monitors {watched}, and this run has no validation data. Monitor train/loss, or use "
                    "suite.build, which sets some aside."
                )

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        torch.manual_seed(derived_seed(self.seed, trainer.current_epoch))

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Method)
        point = {"epoch": trainer.current_epoch + 1, **pl_module.epoch_point()}
        point |= {name: value.item() for name, value in trainer.callback_metrics.items() if name not in point}
        if broken := [name for name, value in point.items() if not math.isfinite(value)]:
            raise SuiteError(
                f"Training diverged: {', '.join(broken)} became NaN or infinite in epoch {point['epoch']}. "
                "Try a lower method.learning_rate."
            )
        self.history.append(point)
        self.tracker.log_epoch(point)
        if (now := time.perf_counter()) >= self._next_save:
            trainer.save_checkpoint(self.path, weights_only=False)
            self._next_save = now + (time.perf_counter() - now) / CHECKPOINT_TIME_SHARE

    def state_dict(self) -> dict[str, Any]:
        return {
            "format": CHECKPOINT_FORMAT,
            "code": code_version(),
            "history": self.history,
            "seconds": self.earlier_seconds + time.perf_counter() - self._started,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        require_format(state_dict["format"], CHECKPOINT_FORMAT, self.path)
        self.history, self.earlier_seconds = state_dict["history"], state_dict["seconds"]
        other = "" if state_dict["code"] == code_version() else f", saved by version {state_dict['code']}"
        tqdm.write(f"Continuing {self.path.parent} after epoch {len(self.history)}{other}.")


class ProgressBar(Callback):
    """One bar for the whole run, where Lightning's starts again in every epoch."""

    bar: tqdm | None = None

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar = tqdm(
            desc="Training",
            initial=trainer.current_epoch,
            total=trainer.max_epochs,
            unit="epoch",
            leave=False,
            disable=None,
        )

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert self.bar is not None
        self.bar.update()

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.bar is not None:
            self.bar.close()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        self.on_train_end(trainer, pl_module)


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own writer is atomic only on some file systems, and swallows a PermissionError."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with atomic(Path(path)) as scratch, scratch.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise SuiteError(f"The checkpoint {path} is damaged. Start again with overwrite=true.") from error


def fit(
    method: Method,
    data: LightningDataModule,
    options: Mapping[str, Any],
    device: torch.device,
    progress: Progress,
) -> None:
    """Train, from the checkpoint if there is one. `options` are the Trainer's own arguments."""
    with _quiet_lightning():
        trainer = _trainer(options, device, progress)
        try:
            trainer.fit(method, datamodule=data, ckpt_path=progress.path if progress.path.exists() else None)
        except SIGTERMException as error:
            raise Interrupted(128 + signal.SIGTERM) from error
    # Lightning's teardown moves the module to the CPU.
    method.to(device)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    loggers = map(logging.getLogger, ("lightning", "lightning.pytorch", "lightning.fabric"))
    levels = {logger: logger.level for logger in loggers}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        try:
            for logger in levels:
                logger.setLevel(logging.ERROR)
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)


def _trainer(options: Mapping[str, Any], device: torch.device, progress: Progress) -> Trainer:
    callbacks = listed(options.get("callbacks"))
    has_bar = any(isinstance(callback, LightningsBar) for callback in callbacks)
    bar = [ProgressBar()] if options.get("enable_progress_bar") and not has_bar else []
    defaults = {"enable_model_summary": False, "num_sanity_val_steps": 0, "logger": False}
    ours: dict[str, Any] = {
        "accelerator": device.type,
        "devices": [device.index] if device.type == "cuda" else 1,
        "callbacks": [*callbacks, progress, *bar],
        "enable_progress_bar": has_bar,
        # Inside a Slurm job, Lightning would otherwise requeue in competition with submitit.
        "plugins": [LightningEnvironment(), AtomicCheckpoints(), *listed(options.get("plugins"))],
    }
    try:
        return Trainer(**{**defaults, "default_root_dir": progress.path.parent, **options, **ours})
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise SettingError(f"The trainer's settings are not valid: {error}") from error
