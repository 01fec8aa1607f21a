"""The LightningDataModule that all verification data sets share."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, StrictInt

from suite.core.build import OpenShare
from suite.core.data import DataSet, Epochs
from suite.core.errors import SuiteError
from suite.core.io.cache import default_cache
from suite.core.io.prepared import Arrays, RawData, prepare, read_fingerprint, read_prepared
from suite.verification.data.batches import epoch_batches, scored_batches, steps_per_epoch
from suite.verification.data.pairs import Split, Traits
from suite.verification.data.protocol import FOLDS, PairPlan, Protocol, build_split, plan_from_identities
from suite.verification.io.decoding import Preprocessing

SideLength = Annotated[int, Field(ge=8, le=512)]


class PairData(DataSet):
    """A data set says where its files are (`locate`) and how to get them (`obtain`).

    Its source's arrays are `images` (uint8, [images, channels, height, width]), `identities` (whole numbers from 0)
    and, optionally, `forged` (true for a forgery of that identity).
    """

    path_arguments: ClassVar[tuple[str, ...]] = ("root", "cache", "download")
    title: ClassVar[str]
    test_share: ClassVar[float]
    unseen_identities: ClassVar[bool]  # whether the test's identities are absent from training
    negatives: ClassVar[str] = "two different identities; no forgeries or look-alikes"
    preprocessing: Preprocessing

    def __init__(
        self,
        cache: Path | None = None,
        seed: NonNegativeInt = 0,
        labeled: StrictInt | Literal["all"] = "all",
        fold: Annotated[int, Field(ge=0, lt=FOLDS)] | None = None,
        positive_share: OpenShare | None = None,
        batch_pairs: Annotated[int, Field(ge=2)] = 512,
        mirror: bool = False,
    ) -> None:
        super().__init__()
        self.cache = Path(cache or default_cache())
        self.protocol = Protocol(seed, labeled, fold, positive_share)
        self.batch_pairs = batch_pairs
        self.mirror = mirror

    def locate(self) -> RawData | None:
        raise NotImplementedError

    def obtain(self) -> None:
        """Download the missing raw data, or raise a SuiteError that says how to get it."""
        raise NotImplementedError

    def preparation(self) -> dict[str, Any]:
        """All but the raw files that the prepared arrays depend on."""
        # Grey is left unsaid, as in the names of the prepared files that exist.
        return {name: value for name, value in asdict(self.preprocessing).items() if name != "colour" or value}

    def plan(self, arrays: Arrays) -> PairPlan:
        identities = arrays["identities"]
        genuine = np.flatnonzero(~arrays.get("forged", np.zeros(len(identities), dtype=bool)))
        return plan_from_identities(genuine, identities, self.test_share, self.unseen_identities, self.protocol)

    @cached_property
    def prepared_file(self) -> Path:
        obtain = None if type(self).obtain is PairData.obtain else self.obtain
        return prepare(self.cache, type(self).__name__.lower(), self.preparation(), self.locate, obtain)

    @cached_property
    def split(self) -> Split:
        if self.always_validates and self.protocol.fold is None:
            self.protocol = replace(self.protocol, always_holds_out=True)
        arrays, self.source_facts = read_prepared(self.prepared_file)
        traits = Traits(self.mirror, self.preprocessing.ink, self.unseen_identities)
        return build_split(self.plan(arrays), arrays, self.protocol, traits)

    def fingerprint(self) -> str:
        return read_fingerprint(self.prepared_file)

    def inventory(self) -> list[str]:
        """Lines to print before training."""
        return []

    def folds(self, has_own_threshold: bool) -> Iterator["PairData"]:
        """The data of each fit of a cross-validation, if the run or the method's threshold needs one."""
        return iter(())

    def facts(self) -> dict[str, Any]:
        training, held_out = self.split.training, self.split.held_out
        held_out_count = len(held_out.pairs) if held_out else 0
        return {
            "data": self.title,
            **self.source_facts,
            "negatives": self.negatives,
            "labeled_pairs": len(training.labeled) + held_out_count,
            "held_out_pairs": held_out_count,
            "unlabeled_pairs": len(training.unlabeled),
        }

    def train_dataloader(self) -> Epochs:
        split = self.split.training.to(self.device())
        return Epochs(lambda: epoch_batches(split, self.batch_pairs), steps_per_epoch(split, self.batch_pairs))

    def val_dataloader(self) -> Any:
        """The validation fold, or else the labelled pairs that are held out for the threshold, if any are."""
        side = self.split.held_out if self.protocol.fold is None else self.split.evaluation
        return scored_batches(side) if side and len(side.pairs) else []

    def test_dataloader(self) -> Epochs:
        if self.protocol.fold is not None:
            raise SuiteError("With data.fold the test pairs stay untouched. Validate, or leave it out.")
        return self.predict_dataloader()

    def predict_dataloader(self) -> Epochs:
        if not len(self.split.evaluation.pairs):
            raise SuiteError("The labels are too few for a test side. Use a loader of your own, or suite.train.")
        return scored_batches(self.split.evaluation)
