"""What the runner needs from every data set."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from lightning import LightningDataModule


class DataSet(LightningDataModule):
    """Constructors only keep their arguments, because a sweep builds one to find out that a run is finished."""

    # Arguments that say where files lie. They are no part of a run's identity.
    path_arguments: ClassVar[tuple[str, ...]] = ()
    # Arguments that take data from Python in place of files.
    memory_arguments: ClassVar[tuple[str, ...]] = ()
    # For a Trainer of the user's: where the protocol has no validation data, some of the training side becomes it.
    always_validates = False

    def device(self) -> torch.device:
        return torch.device("cpu") if self.trainer is None else self.trainer.strategy.root_device

    def fingerprint(self) -> str:
        """A hash of the data's content, cheap once the data has been prepared."""
        raise NotImplementedError


class Epochs:
    """A loader of whole batches that already lie on the device.

    `batches` is a generator function, so it draws its random numbers only after the epoch has been seeded.
    """

    def __init__(self, batches: Callable[[], Iterator[Any]], steps: int) -> None:
        self.batches = batches
        self.steps = steps

    def __iter__(self) -> Iterator[Any]:
        return self.batches()

    def __len__(self) -> int:
        return self.steps


def derived_seed(seed: int, *purpose: int) -> int:
    """An independent seed for each purpose: seed 0 in epoch 1 does not repeat seed 1 in epoch 0."""
    return int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1)[0])
