"""The part of a saved model that gives each fitted event its sWeight."""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from suite.core.saved_model import Portable


class SWeights(Portable):
    """An sWeight means something only among the events of its fit, so it knows them by their keys."""

    z: Tensor
    values: Tensor
    keys: Tensor  # sorted

    def __init__(self, steps: int, events: int) -> None:
        super().__init__(steps=steps, events=events)
        self.register_buffer("z", torch.zeros(steps, dtype=torch.float64))
        self.register_buffer("values", torch.zeros(steps, dtype=torch.float64))
        self.register_buffer("keys", torch.zeros(events, dtype=torch.int64))

    @classmethod
    def of(cls, z: np.ndarray, values: np.ndarray, keys: np.ndarray) -> Self:
        module = cls(len(z), len(keys))
        module.z, module.values, module.keys = map(torch.from_numpy, (z, values, np.sort(keys.view(np.int64))))
        return module

    def forward(self, z: Tensor, keys: np.ndarray) -> Tensor:
        """On the CPU, with NaN for any other event."""
        known, keys = self.keys.cpu().numpy(), keys.view(np.int64)
        fitted = known[known.searchsorted(keys).clip(max=len(known) - 1)] == keys
        sweights = np.interp(z.cpu().numpy(), self.z.cpu().numpy(), self.values.cpu().numpy())
        return torch.from_numpy(np.where(fitted, sweights, np.nan))
