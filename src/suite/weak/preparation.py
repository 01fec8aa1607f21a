"""From a table's values to a network's inputs. `suite.weak.guard.survey` fits it, on training events only."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from suite.core.saved_model import Portable
from suite.weak.ranks import RankScaling

# The size of a table of decorrelated values: knots along z, and along the feature.
Z_KNOTS, VALUE_KNOTS = 128, 256


class Preparation(Portable):
    """Reins in outliers and long tails, removes dependences on z, fills missing values, and flags them and categories.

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
    codes: Tensor  # [levels, 1]

    def __init__(
        self,
        features: int,
        missing: float | None,
        marked: list[int],
        decorrelated: list[int],
        ranked: Sequence[int] = (),
        levels: Sequence[Sequence[int]] = (),
    ) -> None:
        self.ranked = list(ranked)
        self.levels = [list(level) for level in levels]  # a feature of categories, and a code that gets a flag
        later = {"ranked": self.ranked, "levels": self.levels}
        super().__init__(features=features, missing=missing, marked=marked, decorrelated=decorrelated, **later)
        self.features = features
        self.missing = missing
        self.marked = marked  # the features that are missing in some training events
        self.decorrelated = decorrelated
        self.ranks = RankScaling(len(ranked)) if ranked else None
        self.register_buffer("codes", torch.tensor([code for _, code in levels]).view(-1, 1), persistent=False)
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
        """[features + marked + levels, events]"""
        absent = self.absent(values)
        lost = absent[: self.features]
        inputs = self.reined_in(values[: self.features])
        if self.decorrelated:
            z = ((values[self.features] - self.z_axis[0]) / self.z_axis[1]).masked_fill(absent[self.features], 0)
            inputs[self.decorrelated] = self._looked_up(inputs[self.decorrelated].nan_to_num(), z)
        inputs = torch.where(lost, self.fill, inputs)
        if not (self.marked or self.levels):
            return inputs
        categories = values[[feature for feature, _ in self.levels]] == self.codes
        return torch.cat([inputs, lost[self.marked] * self.flag_values, categories])

    def reined_in(self, features: Tensor) -> Tensor:
        inputs = features.clamp(*self.clip_range)
        if self.ranks is not None:
            inputs[self.ranked] = self.ranks(inputs[self.ranked])
        return inputs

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
