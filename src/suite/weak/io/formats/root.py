"""Event tables in ROOT files: a TTree or an RNTuple."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suite.core.errors import SuiteError
from suite.core.io.tables import match_columns
from suite.weak.io.base import NoTable, Source, row_ranges

NUMBER_FIELD = re.compile(r"(float|double|bool|char|int\d+_t)>*$")


@dataclass(frozen=True)
class Place:
    branch: str
    leaf: str | None  # of a leaf list
    is_number: bool  # by its type


class RootSource(Source):
    """Branches are fetched by name, because uproot would run an expression as Python."""

    def __init__(self, path: Path, tree: str | None, required_columns: Sequence[str] = ()) -> None:
        super().__init__(path, tree)
        with self._open() as file:
            kinds = file.classnames(cycle=False)
            trees = [name for name, kind in kinds.items() if kind == "TTree" or "tuple" in kind.lower()]
            try:
                self.tree = self.choose_tree(trees)
            except SuiteError as error:
                # Under another name, the file may well hold events.
                others = (_places(file[name], required_columns) for name in trees)
                if tree and not any(match_columns(required_columns[:1], list(other), path) for other in others):
                    raise NoTable(str(error)) from error
                raise
            self.places = _places(file[self.tree], required_columns)
        if not self.places:
            raise NoTable(f"{self} has no branches.")
        self.columns = list(self.places)

    def numeric_columns(self) -> list[str]:
        with self._open() as file:
            tree = file[self.tree]
            return [name for name, place in self.places.items() if place.is_number and _is_flat(tree[place.branch])]

    def read(self, columns: list[str], text: Collection[str]) -> Iterator[pd.DataFrame]:
        places = {name: self.places[name] for name in columns}
        with self._open() as file:
            branches = {place.branch: file[self.tree][place.branch] for place in places.values()}
            # A tree's own count is zero if its branches were filled one by one, and a float if Geant4 wrote it.
            lengths = {name: int(branch.num_entries) for name, branch in branches.items()}
            total = self.common_length(lengths)
            readers = {name: self._pieces(name, branch, total) for name, branch in branches.items()}
            for rows in row_ranges(total):
                pieces = {name: next(reader) for name, reader in readers.items()}
                cells = {name: self._flat(name, pieces[place.branch], place.leaf) for name, place in places.items()}
                yield pd.DataFrame(cells, rows, copy=False)

    def _pieces(self, name: str, branch: Any, total: int) -> Iterator[np.ndarray]:
        """uproot unpacks a whole basket or cluster for any part of it, so each is read once and then handed out."""
        if _is_field(branch):
            ends = [int(cluster.num_first_entry + cluster.num_entries) for cluster in branch.ntuple.cluster_summaries]
        else:
            ends = [int(offset) for offset in branch.entry_offsets]
        ends = [*(end for end in ends if end < total), total]
        held = np.empty(0)
        for rows in row_ranges(total):
            if len(held) < len(rows) or not total:
                held = _joined(
                    held, self._values(name, branch, rows.start + len(held), ends[bisect_left(ends, rows.stop)])
                )
            yield held[: len(rows)]
            held = held[len(rows) :]

    def _values(self, name: str, branch: Any, start: int, stop: int) -> np.ndarray:
        if not _is_field(branch) and _number_type(branch) is not None:
            return branch.array(entry_start=start, entry_stop=stop, library="np")
        values = branch.array(entry_start=start, entry_stop=stop)
        if values.ndim != 1 or values.fields or values.layout.is_union:
            raise self.jagged(name)
        flat = values.to_numpy()
        # An optional field without a value is masked.
        return np.where(flat.mask, np.nan, flat.data) if np.ma.isMaskedArray(flat) and flat.dtype.kind != "U" else flat

    def _flat(self, name: str, values: np.ndarray, leaf: str | None) -> np.ndarray:
        values = values[leaf] if leaf else values
        if values.ndim != 1:
            raise self.jagged(name)
        return values

    def _open(self) -> Any:
        # Imported late: it takes as long as scoring a million events.
        import uproot

        return uproot.open({self.path: None}, array_cache=None, handler=uproot.MemmapSource)


def _joined(held: np.ndarray, more: np.ndarray) -> np.ndarray:
    return np.concatenate([held, more]) if len(held) else more


def _places(tree: Any, asked_for: Sequence[str]) -> dict[str, Place]:
    """A leaf or a member is called `branch.leaf`, or as in ROOT by its own name where that is asked for and unique."""
    places = dict(place for name, branch in tree.iteritems() for place in _columns(name, branch))
    found = match_columns(asked_for, list(places), tree.name)
    for short in (name for name in asked_for if name not in found):
        endings = [name for name in places if re.search(rf"[./]{re.escape(short)}$", name)]
        if len(endings) == 1 and endings[0] not in found.values():
            places[short] = places.pop(endings[0])
    return places


def _columns(name: str, branch: Any) -> Iterator[tuple[str, Place]]:
    if _is_field(branch):
        yield name, Place(name, None, bool(NUMBER_FIELD.search(branch.typename)))
    elif (kind := _number_type(branch)) is not None and kind.names:
        yield from ((f"{name}.{leaf}", Place(name, leaf, kind[leaf].kind in "biuf")) for leaf in kind.names)
    else:
        yield name, Place(name, None, kind is not None and kind.kind in "biuf")


def _is_field(branch: Any) -> bool:
    return hasattr(branch, "ntuple")


def _number_type(branch: Any) -> np.dtype | None:
    """Of a branch with the same count of numbers in every event."""
    from uproot import AsDouble32, AsDtype, AsFloat16

    # Not their subclasses, which read objects.
    return branch.interpretation.to_dtype if type(branch.interpretation) in (AsDtype, AsDouble32, AsFloat16) else None


def _is_flat(field: Any) -> bool:
    """A member of a collection has a number's type too, but its form is the collection's."""
    if not _is_field(field):
        return True
    (form,) = field.to_akform()[0].contents
    return (form.content if form.is_option else form).is_numpy and form.purelist_depth == 1
