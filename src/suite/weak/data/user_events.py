"""Events from a user's tables. The packaged CMS and ATLAS sets are configurations of this class."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat
from torch import Tensor

from suite.core.build import OpenShare, Share
from suite.core.errors import SettingError, SuiteError
from suite.core.files import digest
from suite.weak.data.base import EventData, Split
from suite.weak.data.binning import MOST_BINS, Bins, binned, checked_edges, edges_for, misstated
from suite.weak.data.events import BinnedEvents, effective_counts
from suite.weak.io.base import Source
from suite.weak.io.fractions import FractionTable, read_fractions
from suite.weak.io.frames import FrameSource
from suite.weak.io.giveaways import refuse_giveaways
from suite.weak.io.reading import Request, Rows, candidate_features, read_rows, row_counts
from suite.weak.io.row_keys import FOLDS, lots, scrambled
from suite.weak.io.selection import Selection
from suite.weak.io.sources import open_sources
from suite.weak.spectrum import known_peak
from suite.weak.spectrum.fit import PeakFit

Files = str | list[str] | None
# Of the training side, with `tuning`.
VALIDATION_SHARE = 0.25
FEWEST_EVENTS, FEWEST_DISTINCT = 100, 1000
# Of the average event. Overlapping files give two or three copies, and coarse values many.
MOST_COPIES = 5


class EventTable(EventData):
    path_arguments = ("files", "signal_files", "background_files", "fractions")
    later_arguments = ("peak", *known_peak.SHAPE_KEYS, "peaking_yield", "least_p_value")
    by_content = dict.fromkeys(known_peak.SHAPE_KEYS, known_peak.without_path)
    memory_arguments = ("events",)
    fewest_steps = 32

    def __init__(
        self,
        seed: NonNegativeInt = 0,
        title: str = "events",
        files: Files = None,
        signal_files: Files = None,
        background_files: Files = None,
        tree: str | None = None,
        features: str | list[str] | None = None,
        z: str | None = None,
        bins: Bins | None = None,
        weight: str | None = None,
        selection: str | None = None,
        missing: float | None = None,
        fractions: Path | None = None,
        label: str | None = None,
        signal: bool | int | float | str | None = None,
        test_share: OpenShare = 0.2,
        split_seed: NonNegativeInt | None = None,
        folds: Annotated[int, Field(ge=2, le=20)] | None = None,
        fraction_scale: PositiveFloat = 1.0,
        fraction_noise: NonNegativeFloat = 0.0,
        peak: float | None = None,
        signal_shape: known_peak.ShapeNames = None,
        background_shape: known_peak.ShapeNames = None,
        peaking_background: known_peak.PeakingBackground = None,
        peaking_yield: tuple[NonNegativeFloat, PositiveFloat] | None = None,
        least_p_value: Share = known_peak.LEAST_P_VALUE,
        events: Any = None,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.seed = seed
        self.title = title
        self.files = {None: _listed(files), True: _listed(signal_files), False: _listed(background_files)}
        self.frame = None if events is None else FrameSource(events)
        self.tree = tree
        self.features = _listed(features)
        self.bins = checked_edges(bins) if isinstance(bins, list) else bins
        self.fractions = None if fractions is None else Path(fractions)
        self.left_out: dict[str, str] = {}  # a column that is no feature -> a file that lacks it
        self.test_share = test_share
        self.fold_count = folds or (None if peak is None or self.tuning else known_peak.FOLDS)
        self.fraction_errors = fraction_scale, fraction_noise
        cut = Selection(selection) if selection else None
        signal_text = None if signal is None else str(signal)
        split_seed = seed if split_seed is None else split_seed
        self.request = Request(z or "", split_seed, weight, label, signal_text, cut, missing)
        shapes = signal_shape, background_shape, peaking_background, peaking_yield
        if peak is None and any(setting is not None for setting in shapes):
            raise SettingError("Shapes are for the fit of a peak, so give data.peak too.")
        self.peak = None if peak is None else known_peak.KnownPeak(self.request, peak, *shapes, least_p_value)

    def fingerprint(self) -> str:
        """Of the selected events, so it is the same for any format, order and number of files."""
        rows = self.selected_rows
        content = scrambled(rows.keys ^ rows.weights.astype(np.float32).view(np.uint32))
        truth = [] if rows.labels is None else [int(content[rows.labels].sum())]
        if self.peak:
            # The fit waits until the run has a folder in which to show it.
            return digest([rows.feature_names, int(content.sum()), truth, self.peak.content()])
        table = self.fraction_table
        given = [] if table is None else [list(map(str, table.edges)), table.fractions.round(9).tolist()]
        return digest([rows.feature_names, int(content.sum()), truth, given, len(self.split.edges)])

    @cached_property
    def peak_fit(self) -> PeakFit:
        assert self.peak is not None
        return self.peak.fit(self.selected_rows.z, self.selected_rows.weights, self.bins)

    @cached_property
    def fraction_table(self) -> FractionTable | None:
        if self.peak:
            return known_peak.fraction_table(self.peak_fit, self.bins)
        if self.fractions is None:
            return None
        table = read_fractions(self.fractions)
        if not 2 <= len(table.fractions) <= MOST_BINS:
            raise SuiteError(f"A run takes 2 to {MOST_BINS} bins, and {table.path} has {len(table.fractions)}.")
        if self.bins is not None:
            table.require_bins(self.bins)
        return table

    @property
    def binning(self) -> int | list[float]:
        """The edges, or the number of equal bins where nothing gives edges."""
        if self.fraction_table is not None and not isinstance(self.bins, list):
            return self.fraction_table.edges.tolist()
        assert self.bins is not None
        return self.bins

    @cached_property
    def rows(self) -> Rows:
        return known_peak.rows_in_range(self.selected_rows, self.peak_fit) if self.peak else self.selected_rows

    @cached_property
    def selected_rows(self) -> Rows:
        self._require_settings()
        binning = self.bins if self.peak else self.binning
        edges = binning if isinstance(binning, list) else [-np.inf, np.inf]
        request, sources = replace(self.request, z_range=(edges[0], edges[-1])), self._sources()
        names, self.left_out = (self.features, {}) if self.features else candidate_features(list(sources), request)
        if not names:
            raise SuiteError("Besides z, the weight and the label, the files share no column of numbers.")
        if not self.features and not (request.label or self.files[True]):
            raise SettingError(
                "Without truth, nothing can tell a feature from bookkeeping, so list the features. Choose among "
                f"'data.features=[{','.join(names)}]'."
            )
        rows = read_rows(sources, names, request)
        _require_distinct_events(rows)
        if not self.features:
            refuse_giveaways(rows)
        return rows

    @cached_property
    def events(self) -> tuple[BinnedEvents, Tensor]:
        """Those of both sides, and the edges."""
        edges = edges_for(self.rows.z, self.binning)
        events = binned(self.rows, edges, self.fraction_table, self.request)
        return replace(events, fractions=misstated(events.fractions, *self.fraction_errors, self.seed)), edges

    @cached_property
    def sides(self) -> tuple[slice | Tensor, slice | Tensor]:
        test = 1 - self.test_share
        cuts = np.searchsorted(
            self.rows.lots, [0, test * (1 - VALIDATION_SHARE), test] if self.tuning else [0, test, 1]
        )
        # Events without weight say nothing, and a batch of them could not be normalised.
        weighted = torch.from_numpy(self.rows.weights != 0)
        training, held_out = (
            slice(start, stop) if weighted.all() else start + weighted[start:stop].nonzero()[:, 0]
            for start, stop in (cuts[:2].tolist(), cuts[1:].tolist())
        )
        return training, held_out

    def load(self) -> Split:
        (events, edges), z = self.events, torch.from_numpy(self.rows.z).float()
        training, held_out = (events.subset(side) for side in self.sides)
        if min(training.weights.sum(), held_out.weights.sum()) <= 0:
            raise SuiteError("Too few distinct events are left for both sides of the split to have a positive weight.")
        both_z = z[self.sides[0]], z[self.sides[1]]
        return Split(training, held_out, self.rows.feature_names, edges, self.request.z, both_z, self.request.missing)

    def folds(self) -> tuple[Tensor, Tensor] | None:
        if self.fold_count is None:
            return None
        keys = torch.from_numpy(self.rows.keys.view(np.int64))[self.sides[0]]
        folds = lots(keys.numpy().view(np.uint64), self.request.seed, FOLDS) * self.fold_count
        return keys, torch.from_numpy(folds.astype(np.int8))

    def facts(self) -> dict[str, Any]:
        events, _ = self.events
        effective = effective_counts(events.bins, events.weights, len(events.fractions))
        return super().facts() | {
            "z": self.request.z,
            "features": self.rows.feature_names,
            "left_out": self.left_out,
            "fractions": [float(f"{fraction:.6g}") for fraction in events.fractions.tolist()],
            "bin_events": events.bins.bincount(minlength=len(events.fractions)).tolist(),
            "effective_events": effective.round(decimals=1).tolist(),
            "rows": self.rows.counts,
            "dropped_rows": self.rows.dropped,
        }

    def _require_settings(self) -> None:
        request, separate = self.request, [bool(self.files[True]), bool(self.files[False])]
        if self.frame and any(self.files.values()):
            raise SettingError("Give either events= or files, and not both.")
        if [bool(self.files[None] or self.frame), *separate] not in ([True, False, False], [False, True, True]):
            raise SettingError("Give either data.files, or both data.signal_files and data.background_files.")
        if any(separate) and request.label:
            raise SettingError("data.signal_files says which events are signal, so leave data.label out.")
        if not request.z:
            raise SettingError("Give data.z, the column in whose bins the signal fraction is known.")
        if self.peak and self.fractions:
            raise SettingError("data.peak fits the fractions, so leave data.fractions out.")
        if not (self.fractions or self.peak or request.label or any(separate)):
            raise SettingError(
                "Give data.fractions, a table low,high,fraction, or the truth column as data.label, or the signal's "
                "place in z as data.peak."
            )
        if self.bins is None and not (self.fractions or self.peak):
            raise SettingError(f"Give data.bins: a number of equal bins of {request.z}, or a list of their edges.")

    def _sources(self) -> dict[Source, bool | None]:
        if self.frame:
            return {self.frame: None}
        required = [*self.request.roles().values(), *self.features]
        sources = {
            source: is_signal
            for is_signal, patterns in self.files.items()
            for source in open_sources(patterns, self.tree, required)
            # A folder or a glob may take in the table of fractions.
            if not (self.fractions and source.path.samefile(self.fractions))
        }
        places = [(source.path.resolve(), source.tree) for source in sources]
        if twice := [source for source, place in zip(sources, places, strict=True) if places.count(place) > 1]:
            raise SuiteError(f"{twice[0]} is among both data.signal_files and data.background_files.")
        return sources


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])


def _require_distinct_events(rows: Rows) -> None:
    if (count := len(rows.z)) < FEWEST_EVENTS:
        raise SuiteError(
            f"A run needs {FEWEST_EVENTS} events, and has {count}: {row_counts(rows.counts, rows.dropped)}."
        )
    if not rows.counts["repeated"]:
        return
    # Repeats share a lot, and so are neighbours.
    copies = np.diff(np.flatnonzero(np.r_[True, np.diff(rows.keys) != 0, True]))
    if len(copies) < min(FEWEST_DISTINCT, count / 2) or copies @ copies > MOST_COPIES * count:
        raise SuiteError(
            f"Only {len(copies):,} of the {count:,} events differ in their features or z, and the commonest occurs "
            f"{copies.max():,} times. Repeats share a side of the split, which would then show dependences that are "
            "not there. Use finer values or more features, or cut placeholder rows with data.selection."
        )
