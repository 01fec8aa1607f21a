"""What fitting a method gives, and the base of methods that cross-validate inside their label budget."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from suite.core.method import Train
from suite.core.saved_model import Portable
from suite.verification.data.pairs import TrainingSplit
from suite.verification.scored_pairs import ScoredPairs


@dataclass
class Fitted:
    embedder: Portable
    uses_pairing: bool = False  # whether the method learnt from which unlabelled images were paired
    # Distances as new images would get them, if the method can tell those itself: the labelled pairs' out of
    # fold, and those of a random sample of the unlabelled pairs.
    out_of_fold: ScoredPairs | None = None
    unlabeled: Tensor | None = None
    parts: dict[str, "Fitted"] = field(default_factory=dict)  # what the embedding is made of, each scored alone
    facts: dict[str, Any] = field(default_factory=dict)


class CrossFittedMethod:
    """It gets the whole label budget, with no pair held out, and gives its distances out of fold."""

    def fit(self, split: TrainingSplit, train: Train) -> Fitted:
        """`train` runs the job's Trainer, and may be called once."""
        raise NotImplementedError
