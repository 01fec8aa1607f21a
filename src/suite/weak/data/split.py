"""The training and the held-out events of a data set."""

from dataclasses import dataclass

from torch import Tensor

from suite.weak.data.events import BinnedEvents
from suite.weak.io.columns.features import Features


@dataclass(frozen=True)
class Split:
    """Both sides are `LabeledEvents` where the truth is known. A missing feature is NaN."""

    training: BinnedEvents
    held_out: BinnedEvents
    feature_names: list[str]
    edges: Tensor  # [bins + 1]
    z_name: str = "z"  # empty for groups
    z: tuple[Tensor, Tensor] | None = None  # of both sides; without it, each event lies at its bin's centre
    missing: float | None = None  # what stands for a missing value in the files
    recipe: Features | None = None  # where a feature is an expression or a category

    @property
    def categories(self) -> dict[int, list[str]]:
        """A text column's number among the features -> its values. The feature holds their positions in that list."""
        known = self.recipe.code_of if self.recipe else {}
        return {self.feature_names.index(column): list(codes) for column, codes in known.items()}

    def z_values(self) -> tuple[Tensor, Tensor]:
        centres = ((self.edges[1:] + self.edges[:-1]) / 2).float()
        return self.z or (centres[self.training.bins], centres[self.held_out.bins])
