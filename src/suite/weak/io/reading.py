"""Reading the events that a run asks for into arrays, and counting every row that is left out."""

import mmap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from suite.core.errors import SettingError, SuiteError
from suite.core.io.tables import require_columns
from suite.weak.io.base import Chunk, Source
from suite.weak.io.columns.expression import Selection
from suite.weak.io.columns.features import Features, expressions_among
from suite.weak.io.columns.names import holds_text
from suite.weak.io.markers import refuse_undeclared_markers, without_marker
from suite.weak.io.row_keys import SPLIT, lots, row_keys
from suite.weak.io.sources import chunks_of
from suite.weak.io.truth import TruthColumn

# A marker that is too rare for this many events to show it in a feature is clipped like any outlier.
MARKER_SAMPLE = 200_000


@dataclass(frozen=True)
class Request:
    z: str  # empty for groups
    seed: int = 0
    weight: str | None = None
    label: str | None = None
    signal: str | None = None  # the label's value for signal
    selection: Selection | None = None
    missing: float | None = None
    z_range: tuple[float, float] = (-np.inf, np.inf)
    group: str | None = None
    training_share: float = 1  # the events with a smaller lot train

    @property
    def bookkeeping_marker(self) -> float | None:
        """-1, 0 and 1 are ordinary weights and labels, whatever they stand for in a feature."""
        return None if self.missing in (-1, 0, 1) else self.missing

    def roles(self) -> dict[str, str]:
        """The columns that are never features."""
        named = {"z": self.z, "weight": self.weight, "label": self.label, "group": self.group}
        return {role: name for role, name in named.items() if name}


@dataclass
class Rows:
    """Events in the order of their lots. A split is then a slice, and the order of files and rows changes nothing."""

    feature_names: list[str]
    features: np.ndarray  # [events, features], NaN where missing
    z: np.ndarray
    weights: np.ndarray
    labels: np.ndarray | None
    keys: np.ndarray
    lots: np.ndarray
    counts: dict[str, int] = field(default_factory=dict)  # rows read and repeated
    dropped: dict[str, int] = field(default_factory=dict)  # reason -> rows
    groups: np.ndarray | None = None  # each event's, where there is no z
    recipe: Features | None = None  # where a feature is an expression or a category


class Grouping(Protocol):
    def codes(self, chunk: Chunk, source: Source) -> np.ndarray:
        """-1 for an event in no group."""

    def arrange(self, events: dict[str, np.ndarray], blocks: list[np.ndarray]) -> np.ndarray:
        """Number the `groups`, draw the `lots`, and return the events' order."""


def read_rows(
    sources: dict[Source, bool | None], names: list[str], request: Request, grouping: Grouping | None = None
) -> Rows:
    """`sources` maps each to the class of all its events, or to None."""
    first, categories = next(iter(sources)), list[str]()
    computed = expressions_among(names, first.columns, first)
    while True:
        features = Features(names, computed, {name: [] for name in categories}, request.missing)
        reader = _Reader(features, request, grouping)
        # A column shows that it holds text when it is read, so a table of numbers is read only once.
        if not (found := reader.read_until_text(sources)):
            return reader.finish(has_truth=bool(request.label) or None not in sources.values())
        categories += found


def _require_separate_roles(spelled: dict[str, str], features: Features, request: Request) -> None:
    plain = [spelled.get(name, name) for name in features.names]
    if len(set(plain)) < len(plain):
        raise SettingError("data.features lists a column twice.")
    for role, column in request.roles().items():
        # A feature may be scaled by z, as in pt / mass.
        if spelled[column] in (plain if role == "z" else map(spelled.get, features.columns)):
            raise SettingError(f"data.features lists '{column}', which is data.{role} and never a feature.")


class _Reader:
    def __init__(self, features: Features, request: Request, grouping: Grouping | None) -> None:
        self.features = features
        self.request = request
        self.grouping = grouping
        self.read = 0
        self.dropped: Counter[str] = Counter()
        self.blocks: list[np.ndarray] = []
        self.parts: list[dict[str, np.ndarray]] = []
        self.labels = TruthColumn(request.label, request.signal, request.bookkeeping_marker) if request.label else None

    def read_until_text(self, sources: dict[Source, bool | None]) -> list[str]:
        """Stops at features that turn out to hold text, and returns them."""
        features, request, selection = self.features, self.request, self.request.selection
        columns = [*features.columns, *request.roles().values(), *(selection.columns if selection else [])]
        for source in sources:
            _require_separate_roles(require_columns(columns, source.columns, source), features, request)
        text = [*filter(None, [request.label, request.group]), *features.text_columns]
        numeric = [name for name in features.names if name not in (*features.code_of, *features.expressions)]
        for number, (source, is_signal) in enumerate(sources.items()):
            for chunk in chunks_of(source, columns, [*text, *(selection.words if selection else [])]):
                if found := [name for name in numeric if holds_text(chunk.cells[name])]:
                    return found
                self.add(chunk, source, number, is_signal)
        return []

    def add(self, chunk: Chunk, source: Source, number: int, is_signal: bool | None) -> None:
        request = self.request
        self.read += len(chunk)
        if request.selection:
            chunk = chunk.where(self._kept(request.selection(chunk), "fail the selection"))
        truth = self.labels.codes(chunk.cells[request.label]) if self.labels else np.full(len(chunk), bool(is_signal))
        part = {
            "z": without_marker(chunk.numbers(request.z), request.missing) if request.z else np.zeros(len(chunk)),
            "weights": np.ones(len(chunk)),
            "labels": truth,
            "source": np.full(len(chunk), number, np.int32),
            **({"groups": self.grouping.codes(chunk, source)} if self.grouping else {}),
        }
        if request.weight:
            part["weights"] = without_marker(chunk.numbers(request.weight), request.bookkeeping_marker)
        kept = np.ones(len(chunk), bool)
        for reason, fine in {
            f"have no {request.z}": ~np.isnan(part["z"]),
            "lie outside the bins": (part["z"] >= request.z_range[0]) & (part["z"] <= request.z_range[1]),
            "are in no group": part.get("groups", 0) >= 0,
            "have no weight": ~np.isnan(part["weights"]),
            "have no label": part["labels"] >= 0,
        }.items():
            kept &= self._kept(fine | ~kept, reason)
        part, chunk = {name: values[kept] for name, values in part.items()}, chunk.where(kept)
        self.blocks.append(_own_pages(self.features.matrix(chunk, learn=True)[0]))
        known_by = [*self.features.key_columns(chunk, self.blocks[-1]), *([part["z"]] if request.z else [])]
        self.parts.append(part | {"keys": row_keys(known_by), "operands": self.features.operand_values(chunk).T})

    def finish(self, has_truth: bool) -> Rows:
        dropped = {reason: count for reason, count in self.dropped.items() if count}
        if self.read == sum(dropped.values()):
            reasons = "".join(f", and {count:,} {reason}" for reason, count in dropped.items())
            raise SuiteError(f"No event is left: the files hold {self.read:,} rows{reasons}.")
        whole = {name: np.concatenate([part.pop(name) for part in self.parts]) for name in list(self.parts[0])}
        if self.request.missing is None:
            self._refuse_markers(whole)
        if self.labels:
            whole["labels"] = self.labels.is_signal(whole["labels"])
        whole["lots"] = lots(whole["keys"], self.request.seed, SPLIT)
        order = self.grouping.arrange(whole, self.blocks) if self.grouping else whole["lots"].argsort(kind="stable")
        for name in whole:
            whole[name] = whole[name][order]
        repeats = np.diff(whole["keys"]) == 0
        counts = {
            "read": self.read,
            "repeated": int(repeats.sum()),
            "repeated_across_files": int((repeats & (np.diff(whole["source"]) != 0)).sum()),
        }
        features, recipe = self._gathered(order), self.features
        if self.request.missing is None:
            columns = zip(recipe.names, features[:MARKER_SAMPLE].T, strict=True)
            refuse_undeclared_markers({name: values for name, values in columns if name not in recipe.code_of})
        training_rows = int(whole["lots"].searchsorted(self.request.training_share))
        recipe.keep_categories_of(features, training_rows)
        recipe.operand_sample = whole["operands"][: training_rows : training_rows // MARKER_SAMPLE + 1].T.copy()
        return Rows(
            recipe.names,
            features,
            labels=whole["labels"] if has_truth else None,
            counts=counts,
            dropped=dropped,
            groups=whole.get("groups"),
            recipe=recipe if recipe.expressions or recipe.code_of else None,
            **{name: whole[name] for name in ("z", "weights", "keys", "lots")},
        )

    def _refuse_markers(self, whole: dict[str, np.ndarray]) -> None:
        columns = {self.request.z: whole["z"]} | dict(zip(self.features.operands, whole["operands"].T, strict=True))
        if self.request.weight:
            columns[self.request.weight] = whole["weights"]
        if self.labels:
            columns[self.labels.column] = self.labels.as_numbers(whole["labels"])
        refuse_undeclared_markers(columns)

    def _kept(self, kept: np.ndarray, reason: str) -> np.ndarray:
        self.dropped[reason] += int((~kept).sum())
        return kept

    def _gathered(self, order: np.ndarray) -> np.ndarray:
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        features, stop = np.empty((len(order), len(self.features.names)), np.float32), len(order)
        while self.blocks:
            block = self.blocks.pop().T
            features[places[stop - len(block) : stop]] = block
            stop -= len(block)
        return features


def _own_pages(values: np.ndarray) -> np.ndarray:
    """A copy whose memory returns to the system when it is freed. The heap would keep a second table's worth."""
    copy = np.ndarray(values.shape, values.dtype, mmap.mmap(-1, values.nbytes + 1))
    copy[...] = values
    return copy


def row_counts(counts: Mapping[str, int], dropped: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
    repeats = f"{counts['repeated']:,} repeated, {counts['repeated_across_files']:,} of them across files"
    return f"{counts['read']:,} read; {f'dropped: {reasons}' if reasons else 'none dropped'}; {repeats}"
