"""`experiment=images`: a user's folder, with labels from its subfolders or from a table of pairs."""

import copy
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from suite.core.data import Epochs
from suite.core.errors import SuiteError
from suite.core.files import digest
from suite.core.io.prepared import RawData, fingerprint_of, read_fingerprint, read_prepared
from suite.verification.data.base import PairData, SideLength
from suite.verification.data.batches import bounded_steps, sampled_batches
from suite.verification.data.pairs import Split, Traits
from suite.verification.data.user.contents import UserFiles
from suite.verification.data.user.plan import FitPlan, Plan, make_plan
from suite.verification.data.user.sides import Sides, sides_of
from suite.verification.data.user.sizing import choose_preprocessing, read_arrays
from suite.verification.data.user.tensors import split_of
from suite.verification.data.user.wording import describe, inventory
from suite.verification.io.decoding import Preprocessing


class UserImages(PairData):
    path_arguments = (*PairData.path_arguments, "pairs", "test_pairs", "hard_pairs", "hard_negatives")
    title = "your images"
    unseen_identities = True

    def __init__(
        self,
        root: Path | None = None,
        pairs: Path | None = None,
        test_pairs: Path | None = None,
        hard_pairs: Path | None = None,
        hard_negatives: list[str] | str | None = "auto",
        size: tuple[SideLength, SideLength] | Literal["auto"] = "auto",
        colour: Literal["auto"] | bool = "auto",
        ink: bool = False,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.root = root
        self.tables = (pairs, test_pairs, hard_pairs)
        patterns = [hard_negatives] if isinstance(hard_negatives, str) else hard_negatives or []
        self.patterns = None if hard_negatives == "auto" else patterns
        self.size = None if size == "auto" else size
        self.colour = None if colour == "auto" else colour
        self.ink = ink
        self.fit: FitPlan | None = None  # a fold's; None for the saved model's

    @cached_property
    def files(self) -> UserFiles:
        if self.root is None:
            raise SuiteError("Say where the images are, as in experiment=images data.root=photos.")
        return UserFiles(self.root, *self.tables, self.patterns)

    def preparation(self) -> dict[str, Any]:
        """The labels are not prepared, so that a changed table does not have all images read again."""
        names = digest([self.files.names, sorted(self.files.tested)])
        return {"size": self.size, "colour": self.colour, "ink": self.ink, "names": names}

    def locate(self) -> RawData:
        files, facts = self.files, dict[str, Any]()
        paths = [files.root / name for name in files.names]

        def read() -> dict[str, np.ndarray]:
            training = [files.root / name for name in files.names if name not in files.tested]
            preprocessing = choose_preprocessing(training, len(paths), self.size, self.ink, self.colour)
            facts.update(asdict(preprocessing))
            return read_arrays(paths, preprocessing)

        return RawData(paths, read, facts)

    @cached_property
    def preprocessing(self) -> Preprocessing:  # type: ignore[override]
        return Preprocessing(**read_prepared(self.prepared_file, only=[])[1])

    @cached_property
    def sides(self) -> Sides:
        return sides_of(self.files, read_prepared(self.prepared_file, only=["originals"])[0]["originals"])

    @cached_property
    def division(self) -> Plan:
        return make_plan(self.sides.labels, self.sides.test, self.protocol)

    def fingerprint(self) -> str:
        labels = {name: value for name, value in vars(self.sides.labels).items() if isinstance(value, np.ndarray)}
        test = {f"test {name}": value for name, value in vars(self.sides.test).items()} if self.sides.test else {}
        # Labels that cannot be divided are refused here, before a run has a folder.
        _ = self.division
        return digest([read_fingerprint(self.prepared_file), fingerprint_of(labels | test)])

    @cached_property
    def split(self) -> Split:
        # The whole array is read for each fit and then let go, since it can take a gigabyte.
        images = read_prepared(self.prepared_file)[0]["images"]
        # A file's name can hold bytes that are no text.
        names = np.array([name.encode(errors="replace").decode() for name in self.files.names], dtype=object)
        traits = Traits(self.mirror, self.ink, self.unseen_identities)
        return split_of(self.fit or self.division.final, self.division, images, names, self.protocol, traits)

    def folds(self, has_own_threshold: bool) -> Iterator[PairData]:
        final = self.division.final
        if has_own_threshold and len(final.evaluation.pairs) and not len(final.training.hard):
            return
        for fit in self.division.folds:
            fold = copy.copy(self)
            vars(fold).pop("split", None)
            fold.fit = fit
            yield fold

    def inventory(self) -> list[str]:
        return inventory(self.files, self.sides, self.preprocessing)

    def facts(self) -> dict[str, Any]:
        self.source_facts = {"images": len(self.files.names), "image_shape": list(self.split.training.images.shape[1:])}
        return super().facts() | describe(self.files, self.sides, self.division)

    def train_dataloader(self) -> Epochs:
        assert self.trainer is not None
        split = self.split.training.to(self.trainer.strategy.root_device)
        steps = bounded_steps(split, self.batch_pairs)
        return Epochs(lambda: sampled_batches(split, self.batch_pairs, steps), steps)
