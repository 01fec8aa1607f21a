"""The model that a run saves: from a table's columns to each event's score."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from suite.core.saved_model import Portable
from suite.weak.io.row_keys import row_keys
from suite.weak.networks import Classifier, event_matrix
from suite.weak.preparation import Preparation
from suite.weak.spectrum.sweights import SWeights

# For a model that was saved without its training range, in standard deviations from the training mean.
ASSUMED_RANGE = 6
PIECE = 1 << 14


class Scorer(Portable):
    """Events are a data frame or a mapping that has the `columns`, or an array [events, columns] in that order.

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
        **folds: "Scorer",
    ) -> None:
        names = {"feature_names": feature_names, "z_name": z_name, "training_events": training_events}
        super().__init__(**names, preparation=preparation, classifier=classifier, sweights=sweights, **folds)
        self.feature_names = feature_names
        self.z_name = z_name
        self.columns = feature_names + [z_name] * bool(preparation.decorrelated or folds)
        self.replicas = classifier.replicas
        self.preparation = preparation
        self.classifier = classifier
        self.sweights = sweights
        self.folds = torch.nn.ModuleList(folds.values())
        self.register_buffer("training_keys", torch.zeros(training_events, dtype=torch.int64))
        self.register_buffer("training_folds", torch.zeros(training_events, dtype=torch.int8))

    @classmethod
    def around(cls, classifier: Classifier) -> "Scorer":
        """For a bare classifier, which the models of version 0.1 are too."""
        preparation = Preparation(len(classifier.feature_names), None, [], [])
        preparation.fill[:, 0] = classifier.centre
        reach = ASSUMED_RANGE * torch.stack([-classifier.scale, classifier.scale])
        preparation.known_range[:, :-1, 0] = classifier.centre + reach
        return cls(classifier.feature_names, "z", preparation, classifier)

    def with_folds(self, folds: list["Scorer"], keys: Tensor, fold_of_key: Tensor) -> "Scorer":
        named = {f"fold_{number}": fold for number, fold in enumerate(folds)}
        whole = Scorer(self.feature_names, self.z_name, self.preparation, self.classifier, len(keys), None, **named)
        whole.training_keys, order = keys.sort()
        whole.training_folds = fold_of_key[order]
        return whole

    def with_sweights(self, sweights: SWeights) -> "Scorer":
        """For a model with folds, whose last column is z."""
        self.arguments["sweights"] = self.sweights = sweights
        return self

    def logits(self, events: Any) -> Tensor:
        """[replicas, events]. Rank by these: in float32 the sigmoid merges confident scores."""
        values = self._values(events)
        return self._logits(values, self._fold_of(values))

    def scores(self, events: Any) -> Tensor:
        """[replicas, events], in 0..1."""
        return self.logits(events).sigmoid()

    def forward(self, events: Any) -> Tensor:
        """Each event's score, as the mean over the replicas."""
        return self.scores(events).mean(dim=0)

    @torch.no_grad()
    def predict(self, events: Any) -> pd.DataFrame:
        """The columns that `suite.predict` writes, with a data frame's own index."""
        values = self._values(events)
        folds = self._fold_of(values)
        # In float64, confident scores stay apart.
        scores = self._logits(values, folds).double().sigmoid()
        mean = scores.mean(dim=0)
        columns = {
            "score": mean,
            "score_spread": (scores - mean).square().mean(dim=0).sqrt().float(),
            "outside": torch.cat([self.preparation.outside(piece) for piece in values.split(PIECE, dim=1)]).char(),
            **({} if folds is None else {"fold": folds}),
            **({"sweight": self.sweights(values[-1], self.keys(values.T))} if self.sweights else {}),
        }
        index = events.index if isinstance(events, pd.DataFrame) else None
        return pd.DataFrame({name: column.cpu().numpy() for name, column in columns.items()}, index, copy=False)

    def keys(self, events: Any) -> np.ndarray:
        """A hash of each event's `columns`."""
        values = self._values(events)
        return row_keys(values.masked_fill(self.preparation.absent(values), torch.nan).cpu().numpy())

    def _values(self, events: Any) -> Tensor:
        return event_matrix(events, self.columns).to(self.classifier.centre).T

    def _fold_of(self, values: Tensor) -> Tensor | None:
        """-1 for an event that no network has seen."""
        if not self.folds:
            return None
        keys = torch.from_numpy(self.keys(values.T).view(np.int64)).to(values.device)
        places = torch.searchsorted(self.training_keys, keys).clamp(max=len(self.training_keys) - 1)
        return torch.where(self.training_keys[places] == keys, self.training_folds[places], -1)

    def _logits(self, values: Tensor, folds: Tensor | None) -> Tensor:
        pieces = [self.classifier.logits(self.preparation(piece).T) for piece in values.split(PIECE, dim=1)]
        logits = torch.cat(pieces, dim=1)
        for number, fold in enumerate(self.folds):
            assert isinstance(fold, Scorer)
            logits[:, folds == number] = fold._logits(values[:, folds == number], None)
        return logits
