"""`experiment=images`: a user's folder, with labels from its subfolders or from a table of pairs."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from suite.core.data import Epochs
from suite.core.errors import SuiteError
from suite.core.files import digest
from suite.core.io.prepared import Arrays, RawData, fingerprint_of, read_fingerprint, read_prepared
from suite.verification.data.base import PairData, SideLength
from suite.verification.data.batches import bounded_steps, sampled_batches
from suite.verification.data.pairs import Split, Traits
from suite.verification.data.user.contents import UserFiles
from suite.verification.data.user.in_memory import InMemory
from suite.verification.data.user.plan import FitPlan, Plan, make_plan
from suite.verification.data.user.sides import Sides, sides_of
from suite.verification.data.user.sizing import choose_preprocessing, read_arrays
from suite.verification.data.user.tensors import split_of
from suite.verification.data.user.wording import describe, inventory
from suite.verification.io.decoding import Preprocessing
from suite.verification.io.listing import Listing

# Raise it when an image gives other pixels or copies than before, so that no earlier prepared file serves.
READING = 2


class UserImages(PairData):
    path_arguments = (*PairData.path_arguments, "pairs", "test_pairs", "hard_pairs", "hard_negatives")
    memory_arguments = ("images", "labels")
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
        images: Any = None,
        labels: Any = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.root, *self.tables = (
            None if path is None else Path(path) for path in (root, pairs, test_pairs, hard_pairs)
        )
        if (images is None and labels is not None) or (images is not None and any([self.root, *self.tables])):
            raise SuiteError("Give images= with labels=, or data.root with its tables, and not parts of both.")
        self.in_memory = None if images is None else InMemory(images, labels)
        patterns = [hard_negatives] if isinstance(hard_negatives, str) else hard_negatives or []
        self.patterns = None if hard_negatives == "auto" else patterns
        self.size = None if size == "auto" else size
        self.colour = None if colour == "auto" else colour
        self.ink = ink
        self.fit: FitPlan | None = None  # a fold's; None for the saved model's

    @cached_property
    def files(self) -> UserFiles:
        if self.in_memory:
            return UserFiles(Path("memory"), None, None, None, self.patterns, Listing(sorted(self.in_memory.rows)))
        if self.root is None:
            raise SuiteError("Say where the images are, as in experiment=images data.root=photos.")
        return UserFiles(self.root, self.tables[0], self.tables[1], self.tables[2], self.patterns)

    def preparation(self) -> dict[str, Any]:
        """The labels are not prepared, so that a changed table does not have all images read again."""
        names = digest([self.files.names, sorted(self.files.tested)])
        return {"size": self.size, "colour": self.colour, "ink": self.ink, "names": names, "reading": READING}

    def locate(self) -> RawData:
        files, facts = self.files, dict[str, Any]()

        def images(names: list[str]) -> Sequence[Any]:
            return self.in_memory.named(names) if self.in_memory else [files.root / name for name in names]

        def read() -> Arrays:
            training = images([name for name in files.names if name not in files.tested])
            preprocessing = choose_preprocessing(training, len(files.names), self.size, self.ink, self.colour)
            facts.update(asdict(preprocessing))
            return read_arrays(images(files.names), preprocessing)

        return RawData([files.root / name for name in files.names], read, facts)

    def prepared(self, only: list[str] | None = None) -> tuple[Arrays, dict[str, Any]]:
        """Images from Python stay in memory."""
        return self._held if self.in_memory else read_prepared(self.prepared_file, only)

    @cached_property
    def _held(self) -> tuple[Arrays, dict[str, Any]]:
        raw = self.locate()
        return raw.read(), raw.facts

    @cached_property
    def preprocessing(self) -> Preprocessing:  # type: ignore[override]
        return Preprocessing(**self.prepared(only=[])[1])

    @cached_property
    def sides(self) -> Sides:
        return sides_of(self.files, self.prepared(only=["originals"])[0]["originals"])

    @cached_property
    def division(self) -> Plan:
        return make_plan(self.sides.labels, self.sides.test, self.protocol)

    def fingerprint(self) -> str:
        labels = {name: value for name, value in vars(self.sides.labels).items() if isinstance(value, np.ndarray)}
        test = {f"test {name}": value for name, value in vars(self.sides.test).items()} if self.sides.test else {}
        # Labels that cannot be divided are refused here, before a run has a folder.
        _ = self.division
        pixels = fingerprint_of(self._held[0]) if self.in_memory else read_fingerprint(self.prepared_file)
        return digest([pixels, fingerprint_of(labels | test)])

    @cached_property
    def split(self) -> Split:
        # The whole array is read for each fit and then let go, since it can take a gigabyte.
        images = self.prepared()[0]["images"]
        # A file's name can hold bytes that are no text.
        names = np.array([name.encode(errors="replace").decode() for name in self.files.names], dtype=object)
        traits = Traits(self.mirror, self.ink, self.unseen_identities)
        fit = self.fit or self.division.final
        if self.always_validates and fit.held_out is None:
            first = self.division.folds[0]
            fit = replace(first, held_out=first.evaluation, evaluation=fit.evaluation)
        return split_of(fit, self.division, images, names, self.protocol, traits)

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
        split = self.split.training.to(self.device())
        steps = bounded_steps(split, self.batch_pairs)
        return Epochs(lambda: sampled_batches(split, self.batch_pairs, steps), steps)
