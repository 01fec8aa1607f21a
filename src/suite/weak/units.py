"""The part of a saved model that notices other units. A feature that shrinks often stays within its training range."""

import math

import numpy as np
import torch
from torch import Tensor

from suite.core.saved_model import Portable

QUARTILES = (0.25, 0.5, 0.75)
# A table is in other units if the quartiles of a feature's size have all moved by this factor,
LEAST_FACTOR = 4
# and by the same one within this much. A cut on the feature, or a sample of signal, changes its shape too.
AGREEMENT = 1.5
# Fewer distinct values than this say nothing of their units.
FEWEST_VALUES = 20
SAMPLE = 20_000


class Units(Portable):
    """Values are [columns, events], with NaN where one is missing. A size is an absolute value above 0."""

    quartiles: Tensor  # [columns, 3], of the logarithm of the training sizes; NaN for a column that has no units
    floors: Tensor  # [columns, 1]: a size below this is far from all training events

    def __init__(self, columns: int) -> None:
        super().__init__(columns=columns)
        self.register_buffer("quartiles", torch.full((columns, 3), torch.nan))
        self.register_buffer("floors", torch.zeros(columns, 1))

    @classmethod
    def of(cls, columns: list[Tensor | None]) -> "Units":
        units = cls(len(columns))
        for number, values in enumerate(columns):
            if values is not None and len(sizes := _log_sizes(values)):
                least = torch.where(values.abs() > 0, values.abs(), torch.inf).min().log()
                quartiles = np.quantile(sizes, QUARTILES)
                units.quartiles[number] = torch.from_numpy(quartiles)
                # Sizes that reach down to zero leave no gap, and get a floor that nothing falls below.
                units.floors[number] = (least - (quartiles[1] - least) / 2).exp() / 2
        return units

    def too_small(self, values: Tensor) -> Tensor:
        """[events]"""
        floors = self.floors[: len(values)]
        return ((values[: len(floors)].abs() < floors) & (values[: len(floors)] != 0)).any(dim=0)

    def factors(self, values: Tensor) -> dict[int, float]:
        """Column -> by how much its values are larger than in training, for those that seem to be in other units."""
        found = {}
        for number, (column, known) in enumerate(zip(values, self.quartiles.cpu().numpy(), strict=False)):
            if np.isnan(known[0]) or len(np.unique(sizes := _log_sizes(column))) < FEWEST_VALUES:
                continue
            shifts = (quartiles := np.quantile(sizes, QUARTILES)) - known
            # About three standard deviations of the distance between the outer quartiles.
            noise = 4 * np.ptp(quartiles) / math.sqrt(len(sizes))
            if abs(shifts[1]) > math.log(LEAST_FACTOR) + noise and np.ptp(shifts) < math.log(AGREEMENT) + noise:
                found[number] = math.exp(shifts[1])
        return found


def _log_sizes(values: Tensor) -> np.ndarray:
    sizes = values[:: len(values) // SAMPLE + 1].abs().double().cpu().numpy()
    return np.log(sizes[(sizes > 0) & (sizes < np.inf)])
