"""From a table's values to a network's inputs. `suite.weak.guard.survey` fits it, on training events only."""

import torch
from torch import Tensor
from torch.nn import functional

from suite.core.saved_model import Portable

# The size of a table of decorrelated values: knots along z, and along the feature.
Z_KNOTS, VALUE_KNOTS = 128, 256


class Preparation(Portable):
    """Reins in outliers, removes the `decorrelated` features' dependence on z, and fills and marks missing values.

    Values are [columns, events], with z in the row after the features where it is needed.
    """

    clip_range: Tensor  # [2, features, 1]
    known_range: Tensor  # [2, features + 1, 1], with z last: what lies beyond is far from all training events
    fill: Tensor  # [features, 1]
    flag_values: Tensor  # [marked, 1]: what marks a missing value, which is 0 for a feature that is left out
    tables: Tensor  # [decorrelated, 1, Z_KNOTS, VALUE_KNOTS]
    # An event's place in a table, in -1..1, is asinh((value - centre) / scale) / reach, and (z - centre) / scale.
    value_axes: Tensor  # [3, decorrelated, 1]: centre, scale and reach
    z_axis: Tensor  # [2]: centre and scale

    def __init__(self, features: int, missing: float | None, marked: list[int], decorrelated: list[int]) -> None:
        super().__init__(features=features, missing=missing, marked=marked, decorrelated=decorrelated)
        self.features = features
        self.missing = missing
        self.marked = marked  # the features that are missing in some training events
        self.decorrelated = decorrelated
        everything = torch.tensor([-torch.inf, torch.inf]).view(2, 1, 1)
        self.register_buffer("clip_range", everything.repeat(1, features, 1))
        self.register_buffer("known_range", everything.repeat(1, features + 1, 1))
        self.register_buffer("fill", torch.zeros(features, 1))
        self.register_buffer("flag_values", torch.ones(len(marked), 1))
        self.register_buffer("tables", torch.zeros(len(decorrelated), 1, Z_KNOTS, VALUE_KNOTS))
        self.register_buffer("value_axes", torch.ones(3, len(decorrelated), 1))
        self.register_buffer("z_axis", torch.ones(2))

    @property
    def columns(self) -> int:
        return self.features + bool(self.decorrelated)

    def absent(self, values: Tensor) -> Tensor:
        infinite = ~(values.abs() < torch.inf)
        return infinite if self.missing is None else infinite | (values == self.missing)

    def forward(self, values: Tensor) -> Tensor:
        """[features + marked, events]"""
        absent = self.absent(values)
        lost = absent[: self.features]
        inputs = values[: self.features].clamp(*self.clip_range)
        if self.decorrelated:
            z = ((values[self.features] - self.z_axis[0]) / self.z_axis[1]).masked_fill(absent[self.features], 0)
            inputs[self.decorrelated] = self._looked_up(inputs[self.decorrelated].nan_to_num(), z)
        inputs = torch.where(lost, self.fill, inputs)
        return torch.cat([inputs, lost[self.marked] * self.flag_values]) if self.marked else inputs

    def outside(self, values: Tensor) -> Tensor:
        """[events]: whether a value is far from the training range, or missing where no training event's was."""
        values, (low, high) = values[: self.columns], self.known_range[:, : self.columns]
        far = ~((values >= low) & (values <= high))
        if self.missing is not None:
            far |= values == self.missing
        far[self.marked] &= ~self.absent(values[self.marked])
        return far.any(dim=0)

    def _looked_up(self, values: Tensor, z: Tensor) -> Tensor:
        centre, scale, reach = self.value_axes
        places = torch.stack([((values - centre) / scale).asinh() / reach, z.expand_as(values)], dim=2)
        return functional.grid_sample(self.tables, places[:, None], padding_mode="border", align_corners=True)[:, 0, 0]
