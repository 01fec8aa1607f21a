"""The model that a run saves: from a table's columns to each event's score."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from suite.core.saved_model import Portable
from suite.weak.data.split import Split
from suite.weak.io.base import Chunk
from suite.weak.io.row_keys import row_keys
from suite.weak.networks import Classifier, event_matrix
from suite.weak.preparation import Preparation
from suite.weak.recipe import Recipe
from suite.weak.spectrum.sweights import SWeights
from suite.weak.units import SAMPLE, Units

# For a model that was saved without its training range, in standard deviations from the training mean.
ASSUMED_RANGE = 6
PIECE = 1 << 14


@dataclass(frozen=True)
class Computed:
    """Events whose features have been worked out."""

    values: Tensor  # [features, events], and z in a last row where it is needed
    keys: Callable[[], np.ndarray]
    unknown: Tensor | None = None  # [events]: whether one has a category that no training event had
    operands: Tensor | None = None  # [operands, events]: the columns that only expressions use

    @classmethod
    def of(cls, features: Tensor, z: Tensor, keys: np.ndarray | None = None) -> "Computed":
        """For a run's own events. Without `keys`, none of them counts as a training event."""
        known_by = np.zeros(len(z), np.uint64) if keys is None else keys
        return cls(torch.cat([features, z[:, None]], dim=1).T, lambda: known_by)


class Scorer(Portable):
    """Events are a data frame or a mapping that has the `columns`, or an array [events, columns] in that order.

    In an array, a column of text holds positions in its list of `categories`.
    With `folds`, an event of the training side is known by its values, and scored by the fold that left it out.
    """

    training_keys: Tensor  # sorted
    training_folds: Tensor

    def __init__(
        self,
        feature_names: list[str],
        z_name: str,
        preparation: Preparation,
        classifier: Classifier,
        training_events: int = 0,
        sweights: SWeights | None = None,
        recipe: Recipe | None = None,
        units: Units | None = None,
        **folds: "Scorer",
    ) -> None:
        names = {"feature_names": feature_names, "z_name": z_name, "training_events": training_events}
        parts = {"sweights": sweights, "recipe": recipe, "units": units}
        super().__init__(**names, preparation=preparation, classifier=classifier, **parts, **folds)
        self.feature_names = feature_names
        self.z_name = z_name
        self._z = [z_name] * bool(z_name and (preparation.decorrelated or folds))
        self.columns = list(dict.fromkeys([*(recipe.features.columns if recipe else feature_names), *self._z]))
        self.categories = recipe.features.categories if recipe else {}
        self.replicas = classifier.replicas
        self.preparation = preparation
        self.classifier = classifier
        self.sweights = sweights
        self.recipe = recipe
        self.units = units
        self.folds = torch.nn.ModuleList(folds.values())
        self.register_buffer("training_keys", torch.zeros(training_events, dtype=torch.int64))
        self.register_buffer("training_folds", torch.zeros(training_events, dtype=torch.int8))

    @classmethod
    def of(cls, split: Split, preparation: Preparation, classifier: Classifier) -> "Scorer":
        features, categories = split.training.features.T, split.categories
        columns = [None if number in categories else values for number, values in enumerate(features)]
        operands = list(torch.from_numpy(split.recipe.operand_sample)) if split.recipe else []
        units = Units.of([*columns, split.z_values()[0], *operands])
        recipe = Recipe.of(split.recipe) if split.recipe else None
        return cls(split.feature_names, split.z_name, preparation, classifier, recipe=recipe, units=units)

    @classmethod
    def around(cls, classifier: Classifier) -> "Scorer":
        """For a bare classifier, which the models of version 0.1 are too."""
        preparation = Preparation(len(classifier.feature_names), None, [], [])
        preparation.fill[:, 0] = classifier.centre
        reach = ASSUMED_RANGE * torch.stack([-classifier.scale, classifier.scale])
        preparation.known_range[:, :-1, 0] = classifier.centre + reach
        return cls(classifier.feature_names, "z", preparation, classifier)

    def with_folds(self, folds: list["Scorer"], keys: Tensor, fold_of_key: Tensor) -> "Scorer":
        added: dict[str, Any] = {f"fold_{number}": fold for number, fold in enumerate(folds)}
        added["training_events"] = len(keys)
        whole = Scorer(**self.arguments | added)
        whole.training_keys, order = keys.sort(stable=True)
        whole.training_folds = fold_of_key[order]
        return whole.to(self.classifier.centre.device)

    def with_sweights(self, sweights: SWeights) -> "Scorer":
        """For a model with folds, whose last column is z."""
        self.arguments["sweights"] = self.sweights = sweights
        return self

    def logits(self, events: Any) -> Tensor:
        """[replicas, events]. Rank by these: in float32 the sigmoid merges confident scores."""
        computed = self.computed(events)
        return self._logits(computed.values, self._fold_of(computed))

    def scores(self, events: Any) -> Tensor:
        """[replicas, events], in 0..1."""
        return self.logits(events).sigmoid()

    def forward(self, events: Any) -> Tensor:
        """Each event's score, as the mean over the replicas."""
        return self.scores(events).mean(dim=0)

    @torch.no_grad()
    def predict(self, events: Any, other_units: bool | None = None) -> pd.DataFrame:
        """The columns that `suite.predict` writes, with a data frame's own index.

        A caller that scores a table in parts says whether it is in `other_units`.
        """
        computed = self.computed(events)
        values, folds = computed.values, self._fold_of(computed)
        if other_units is None and (other_units := bool(doubt := self.doubt_of_units(self.measured(computed)))):
            warnings.warn(f"{doubt} All events have outside=1.", stacklevel=3)
        outside = torch.cat([self._outside(piece) for piece in values.split(PIECE, dim=1)]) | bool(other_units)
        outside |= False if computed.unknown is None else computed.unknown
        # In float64, confident scores stay apart.
        scores = self._logits(values, folds).double().sigmoid()
        mean = scores.mean(dim=0)
        columns = {
            "score": mean,
            "score_spread": (scores - mean).square().mean(dim=0).sqrt().float(),
            "outside": outside.char(),
            **({} if folds is None else {"fold": folds}),
            **({"sweight": self.sweights(values[-1], computed.keys())} if self.sweights else {}),
        }
        index = events.index if isinstance(events, pd.DataFrame) else None
        return pd.DataFrame({name: column.cpu().numpy() for name, column in columns.items()}, index, copy=False)

    def measured(self, events: Computed, stride: int | None = None) -> Tensor:
        """[features, z and operands, every so many events]: what shows a table's units."""
        sample = slice(None, None, stride or events.values.shape[1] // SAMPLE + 1)
        values = self._known(events.values[:, sample]).cpu()
        without_z = torch.full((1 - len(self._z), values.shape[1]), torch.nan)
        return torch.cat([values, without_z, *([] if events.operands is None else [events.operands[:, sample]])])

    def doubt_of_units(self, measured: Tensor) -> str:
        """Empty if there is none. An expression is judged by its columns, since a logarithm hides their scale."""
        if self.units is None:
            return ""
        features = self.recipe.features if self.recipe else None
        names = [*self.feature_names, self.z_name, *(features.operands if features else [])]
        factors = {names[number]: factor for number, factor in self.units.factors(measured).items()}
        changes = [
            f"'{name}' is about {max(factor, 1 / factor):,.0f} times {'larger' if factor > 1 else 'smaller'}"
            for name, factor in factors.items()
            if not (features and name in features.expressions)
        ]
        return f"{' and '.join(changes)} than in training, and may be in other units." if changes else ""

    def keys(self, events: Any) -> np.ndarray:
        """A hash of each event's `columns`."""
        return self.computed(events).keys()

    def computed(self, events: Any) -> Computed:
        like = self.classifier.centre
        if isinstance(events, Computed):
            return replace(events, values=events.values[: len(self.feature_names) + len(self._z)].to(like))
        if self.recipe is None:
            rows = torch.from_numpy(events.matrix(self.columns)).T if isinstance(events, Chunk) else events
            values = event_matrix(rows, self.columns).to(like).T
            return Computed(values, lambda: row_keys(self._known(values).cpu().numpy()))
        features, table = self.recipe.features, self.recipe.table(events, self.columns)
        (matrix, unknown), z = features.matrix(table), [features.numbers(table, name) for name in self._z]
        return Computed(
            torch.from_numpy(np.vstack([matrix, *z])).to(like),
            lambda: row_keys([*features.key_columns(table, matrix), *z]),
            torch.from_numpy(unknown).to(like.device),
            torch.from_numpy(features.operand_values(table)),
        )

    def _known(self, values: Tensor) -> Tensor:
        return values.masked_fill(self.preparation.absent(values), torch.nan)

    def _outside(self, values: Tensor) -> Tensor:
        far = self.preparation.outside(values)
        return (
            far if self.units is None else far | self.units.too_small(self._known(values[: self.preparation.columns]))
        )

    def _fold_of(self, events: Computed) -> Tensor | None:
        """-1 for an event that no network has seen."""
        if not self.folds:
            return None
        keys = torch.from_numpy(events.keys().view(np.int64)).to(events.values.device)
        places = torch.searchsorted(self.training_keys, keys).clamp(max=len(self.training_keys) - 1)
        return torch.where(self.training_keys[places] == keys, self.training_folds[places], -1)

    def _logits(self, values: Tensor, folds: Tensor | None) -> Tensor:
        pieces = [self.classifier.logits(self.preparation(piece).T) for piece in values.split(PIECE, dim=1)]
        logits = torch.cat(pieces, dim=1)
        for number, fold in enumerate(self.folds):
            assert isinstance(fold, Scorer)
            logits[:, folds == number] = fold._logits(values[:, folds == number], None)
        return logits
