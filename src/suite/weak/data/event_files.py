"""A user's tables, and the rows that a run takes from them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from suite.core.errors import SettingError, SuiteError
from suite.core.io.tables import match_columns, require_columns
from suite.weak.data.base import EventData
from suite.weak.data.groups import Groups
from suite.weak.data.stamps import remembered, state_of
from suite.weak.io.base import Source
from suite.weak.io.columns.expression import Selection
from suite.weak.io.columns.features import OPERATOR
from suite.weak.io.columns.names import holds_text
from suite.weak.io.frames import FrameSource
from suite.weak.io.giveaways import refuse_giveaways
from suite.weak.io.reading import Request, Rows, read_rows, row_counts
from suite.weak.io.row_keys import scrambled
from suite.weak.io.sources import chunks_of, open_sources

Files = str | list[str] | None
FEWEST_EVENTS, FEWEST_DISTINCT = 100, 1000
# Of the average event. Overlapping files give two or three copies, and coarse values many.
MOST_COPIES = 5


class EventFiles(EventData):
    # A file that a folder or a glob may take in, and that holds no events.
    side_file: Path | None = None
    _state: str | None = None  # of the files, when the run was named

    def __init__(
        self,
        files: Files = None,
        signal_files: Files = None,
        background_files: Files = None,
        tree: str | None = None,
        features: str | list[str] | None = None,
        z: str | None = None,
        weight: str | None = None,
        selection: str | None = None,
        missing: float | None = None,
        label: str | None = None,
        signal: bool | int | float | str | None = None,
        split_seed: NonNegativeInt | None = None,
        events: Any = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.files = {None: _listed(files), True: _listed(signal_files), False: _listed(background_files)}
        self.frame = None if events is None else FrameSource(events)
        self.tree = tree
        self.features = _listed(features)
        self.left_out: dict[str, str] = {}  # a column that is no feature -> a file that lacks it
        self.split_seed = split_seed
        cut = Selection(selection) if selection else None
        signal_text = None if signal is None else str(signal)
        # If the split followed `seed`, another seed would test on the events that the settings were chosen on.
        self.request = Request(z or "", split_seed or 0, weight, label, signal_text, cut, missing)

    @property
    def has_truth(self) -> bool:
        return bool(self.request.label or self.files[True])

    @cached_property
    def sources(self) -> dict[Source, bool | None]:
        """Each with the class of all its events, or None."""
        if self.frame:
            return {self.frame: None}
        required = [*self.request.roles().values(), *(name for name in self.features if not OPERATOR.search(name))]
        sources = {
            source: is_signal
            for is_signal, patterns in self.files.items()
            for source in open_sources(patterns, self.tree, required, without=self.side_file)
        }
        places: set[tuple[Path, str | None]] = set()
        for source in sources:
            if (place := (source.path.resolve(), source.tree)) in places:
                raise SuiteError(f"{source} is among both data.signal_files and data.background_files.")
            places.add(place)
        return sources

    def remembered(self, cache: Path | None, settings: list[Any], fingerprint: Callable[[], str]) -> str:
        """`settings` are all else that the `fingerprint` depends on."""
        if cache is None or self.frame or (state := state_of(source.path for source in self.sources)) is None:
            return fingerprint()
        self._state, cut = state, self.request.selection
        request = repr(replace(self.request, selection=None)), cut and cut.text, self.split_seed, self.features
        tables = [(str(source.path.absolute()), source.tree, signal) for source, signal in self.sources.items()]
        return remembered(cache, [*settings, request, tables], state, fingerprint)

    def read(self, request: Request, groups: Groups | None = None) -> Rows:
        names = self.features or self._candidates(request, with_text=groups is not None)
        rows = read_rows(self.sources, names, request, groups)
        if self._state and self._state != state_of(source.path for source in self.sources):
            raise SuiteError("The files of events changed after the run had started. Start it again.")
        if (count := len(rows.z)) < FEWEST_EVENTS:
            raise SuiteError(
                f"A run needs {FEWEST_EVENTS} events, and has {count}: {row_counts(rows.counts, rows.dropped)}."
            )
        if groups is None or not groups.coarse:
            _require_distinct_events(rows.keys if groups is None else np.sort(rows.keys))
        if not self.features:
            refuse_giveaways(rows)
        return rows

    def require_files(self) -> None:
        separate = [bool(self.files[True]), bool(self.files[False])]
        if self.frame and any(self.files.values()):
            raise SettingError("Give either events= or files, and not both.")
        if [bool(self.files[None] or self.frame), *separate] not in ([True, False, False], [False, True, True]):
            raise SettingError("Give either data.files, or both data.signal_files and data.background_files.")
        if any(separate) and self.request.label:
            raise SettingError("data.signal_files says which events are signal, so leave data.label out.")

    def _candidates(self, request: Request, with_text: bool) -> list[str]:
        """The columns with no other role that every source has."""
        first, *others = self.sources
        taken = require_columns(request.roles().values(), first.columns, first).values()
        numeric = first.numeric_columns()
        names = [name for name in first.columns if name not in taken]
        names = [name for name in names if name in numeric or (with_text and _is_text(first, name))]
        for other in others:
            shared = match_columns(names, other.columns, other)
            self.left_out |= {name: other.path.name for name in names if name not in shared}
            extra = [name for name in other.columns if not match_columns([name], first.columns, first)]
            self.left_out |= dict.fromkeys(extra, first.path.name)
            names = list(shared)
        # So that the order of the columns changes no result.
        names.sort(key=lambda name: (name.casefold(), name))
        if not names:
            raise SuiteError("Besides z, the weight and the label, the files share no column of numbers.")
        if not self.has_truth:
            raise SettingError(
                "Without truth, nothing can tell a feature from bookkeeping, so list the features. Choose among "
                f"'data.features=[{','.join(names)}]'."
            )
        return names


def content_of(rows: Rows) -> list[Any]:
    """Hashes of the events, which are the same for any format, order and number of files."""
    content = scrambled(rows.keys ^ rows.weights.astype(np.float32).view(np.uint32))
    if rows.groups is not None:
        content = scrambled(content ^ rows.groups.astype(np.uint64))
    # An expression may use digits of its columns that the keys do not hold.
    for name in rows.recipe.expressions if rows.recipe else ():
        content = scrambled(content ^ rows.features[:, rows.feature_names.index(name)].view(np.uint32))
    truth = [] if rows.labels is None else [int(content[rows.labels].sum())]
    return [rows.feature_names, int(content.sum()), truth]


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])


def _is_text(source: Source, column: str) -> bool:
    try:
        return holds_text(next(chunks_of(source, [column])).cells[column])
    except SuiteError:
        return False


def _require_distinct_events(keys: np.ndarray) -> None:
    """Repeats must be neighbours."""
    count, copies = len(keys), np.diff(np.flatnonzero(np.r_[True, np.diff(keys) != 0, True]))
    if len(copies) < min(FEWEST_DISTINCT, count / 2) or copies @ copies > MOST_COPIES * count:
        raise SuiteError(
            f"Only {len(copies):,} of the {count:,} events differ in their features or z, and the commonest occurs "
            f"{copies.max():,} times. Repeats share a side of the split, which would then show dependences that are "
            "not there. Use finer values or more features, or cut placeholder rows with data.selection."
        )
