"""Reading the events that a run asks for into arrays, and counting every row that is left out."""

import mmap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from suite.core.errors import SettingError, SuiteError
from suite.core.io.tables import match_columns, require_columns
from suite.weak.io.base import Chunk, Source
from suite.weak.io.markers import refuse_undeclared_markers, without_marker
from suite.weak.io.row_keys import SPLIT, lots, row_keys
from suite.weak.io.selection import Selection
from suite.weak.io.sources import chunks_of
from suite.weak.io.truth import TruthColumn

# A marker that is too rare for this many events to show it in a feature is clipped like any outlier.
MARKER_SAMPLE = 200_000


@dataclass(frozen=True)
class Request:
    z: str
    seed: int = 0
    weight: str | None = None
    label: str | None = None
    signal: str | None = None  # the label's value for signal
    selection: Selection | None = None
    missing: float | None = None
    z_range: tuple[float, float] = (-np.inf, np.inf)

    @property
    def bookkeeping_marker(self) -> float | None:
        """-1, 0 and 1 are ordinary weights and labels, whatever they stand for in a feature."""
        return None if self.missing in (-1, 0, 1) else self.missing

    def roles(self) -> dict[str, str]:
        """The columns that are never features."""
        named = {"z": self.z, "weight": self.weight, "label": self.label}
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


def candidate_features(sources: list[Source], request: Request) -> tuple[list[str], dict[str, str]]:
    """The columns of numbers with no other role that every source has, and for the rest a file that lacks them."""
    first, *others = sources
    taken = require_columns(request.roles().values(), first.columns, first).values()
    names = [name for name in first.numeric_columns() if name not in taken]
    lacking: dict[str, str] = {}
    for other in others:
        shared = match_columns(names, other.columns, other)
        lacking |= {name: other.path.name for name in names if name not in shared}
        extra = [name for name in other.columns if not match_columns([name], first.columns, first)]
        lacking |= dict.fromkeys(extra, first.path.name)
        names = list(shared)
    # So that the order of the columns changes no result.
    return sorted(names, key=lambda name: (name.casefold(), name)), lacking


def read_rows(sources: dict[Source, bool | None], features: list[str], request: Request) -> Rows:
    """`sources` maps each to the class of all its events, or to None."""
    columns = [*features, *request.roles().values(), *(request.selection.columns if request.selection else [])]
    for source in sources:
        _require_separate_roles(require_columns(columns, source.columns, source), features, request)
    text = [*filter(None, [request.label]), *(request.selection.text_columns if request.selection else [])]
    reader = _Reader(features, request)
    for number, (source, is_signal) in enumerate(sources.items()):
        for chunk in chunks_of(source, columns, text):
            reader.add(chunk, number, is_signal)
    return reader.finish(has_truth=bool(request.label) or None not in sources.values())


def _require_separate_roles(spelled: dict[str, str], features: list[str], request: Request) -> None:
    if len({spelled[name] for name in features}) < len(features):
        raise SettingError("data.features lists a column twice.")
    for role, column in request.roles().items():
        if spelled[column] in (spelled[name] for name in features):
            raise SettingError(f"data.features lists '{column}', which is data.{role} and never a feature.")


class _Reader:
    def __init__(self, features: list[str], request: Request) -> None:
        self.features = features
        self.request = request
        self.read = 0
        self.dropped: Counter[str] = Counter()
        self.blocks: list[np.ndarray] = []
        self.parts: list[dict[str, np.ndarray]] = []
        self.labels = TruthColumn(request.label, request.signal, request.bookkeeping_marker) if request.label else None

    def add(self, chunk: Chunk, source: int, is_signal: bool | None) -> None:
        request = self.request
        self.read += len(chunk)
        if request.selection:
            chunk = chunk.where(self._kept(request.selection(chunk), "fail the selection"))
        truth = self.labels.codes(chunk.cells[request.label]) if self.labels else np.full(len(chunk), bool(is_signal))
        part = {
            "z": without_marker(chunk.numbers(request.z), request.missing),
            "weights": np.ones(len(chunk)),
            "labels": truth,
            "source": np.full(len(chunk), source, np.int32),
        }
        if request.weight:
            part["weights"] = without_marker(chunk.numbers(request.weight), request.bookkeeping_marker)
        kept = np.ones(len(chunk), bool)
        for reason, fine in {
            f"have no {request.z}": ~np.isnan(part["z"]),
            "lie outside the bins": (part["z"] >= request.z_range[0]) & (part["z"] <= request.z_range[1]),
            "have no weight": ~np.isnan(part["weights"]),
            "have no label": part["labels"] >= 0,
        }.items():
            kept &= self._kept(fine | ~kept, reason)
        part = {name: values[kept] for name, values in part.items()}
        self.blocks.append(_own_pages(without_marker(chunk.where(kept).matrix(self.features), request.missing)))
        self.parts.append(part | {"keys": row_keys([*self.blocks[-1], part["z"]])})

    def finish(self, has_truth: bool) -> Rows:
        dropped = {reason: count for reason, count in self.dropped.items() if count}
        if self.read == sum(dropped.values()):
            reasons = "".join(f", and {count:,} {reason}" for reason, count in dropped.items())
            raise SuiteError(f"No event is left: the files hold {self.read:,} rows{reasons}.")
        whole = {name: np.concatenate([part.pop(name) for part in self.parts]) for name in list(self.parts[0])}
        whole["lots"] = lots(whole["keys"], self.request.seed, SPLIT)
        order = whole["lots"].argsort(kind="stable")
        for name in whole:
            whole[name] = whole[name][order]
        repeats = np.diff(whole["keys"]) == 0
        counts = {
            "read": self.read,
            "repeated": int(repeats.sum()),
            "repeated_across_files": int((repeats & (np.diff(whole["source"]) != 0)).sum()),
        }
        features = self._gathered(order)
        if self.request.missing is None:
            self._refuse_markers(whole, features)
        labels = self.labels.is_signal(whole["labels"]) if self.labels else whole["labels"] if has_truth else None
        arrays = {name: whole[name] for name in ("z", "weights", "keys", "lots")}
        return Rows(self.features, features, labels=labels, counts=counts, dropped=dropped, **arrays)

    def _refuse_markers(self, whole: dict[str, np.ndarray], features: np.ndarray) -> None:
        columns = {self.request.z: whole["z"], **dict(zip(self.features, features[:MARKER_SAMPLE].T, strict=True))}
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
        features, stop = np.empty((len(order), len(self.features)), np.float32), len(order)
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
