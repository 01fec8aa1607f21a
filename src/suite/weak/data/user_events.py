"""Events from a user's tables. The packaged CMS and ATLAS sets are configurations of this class."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, StrictBool
from torch import Tensor

from suite.core.build import OpenShare, Share
from suite.core.errors import SettingError, SuiteError
from suite.core.files import digest
from suite.core.io.tables import match_columns
from suite.weak.data.binning import MOST_BINS, Bins, binned, checked_edges, edges_for, misstated, true_fractions
from suite.weak.data.event_files import EventFiles, content_of
from suite.weak.data.events import BinnedEvents, LabeledEvents, effective_counts
from suite.weak.data.groups import Groups
from suite.weak.data.split import Split
from suite.weak.io.fractions import FractionTable, read_fractions
from suite.weak.io.reading import Rows
from suite.weak.io.row_keys import FOLDS, lots
from suite.weak.spectrum import known_peak
from suite.weak.spectrum.fit import PeakFit

# Of the training side, with `tuning`.
VALIDATION_SHARE = 0.25


class EventTable(EventFiles):
    path_arguments = ("files", "signal_files", "background_files", "fractions", "cache")
    later_arguments = ("group", "independent", "peak", *known_peak.SHAPE_KEYS, "peaking_yield", "least_p_value")
    by_content = dict.fromkeys(known_peak.SHAPE_KEYS, known_peak.without_path)
    memory_arguments = ("events", "fractions")
    fewest_steps = 32

    def __init__(
        self,
        seed: NonNegativeInt = 0,
        title: str = "events",
        bins: Bins | None = None,
        group: str | None = None,
        fractions: Path | None = None,
        independent: StrictBool = False,
        test_share: OpenShare = 0.2,
        folds: Annotated[int, Field(ge=2, le=20)] | None = None,
        fraction_scale: PositiveFloat = 1.0,
        fraction_noise: NonNegativeFloat = 0.0,
        peak: float | None = None,
        signal_shape: known_peak.ShapeNames = None,
        background_shape: known_peak.ShapeNames = None,
        peaking_background: known_peak.PeakingBackground = None,
        peaking_yield: tuple[NonNegativeFloat, PositiveFloat] | None = None,
        least_p_value: Share = known_peak.LEAST_P_VALUE,
        cache: Path | None = None,
        **shared: Any,
    ) -> None:
        """From Python, `fractions` may be a data frame."""
        super().__init__(**shared)
        self.seed, self.title, self.group, self.independent, self.cache = seed, title, group, independent, cache
        self.bins = checked_edges(bins) if isinstance(bins, list) else bins
        self.fractions: Any = Path(fractions) if isinstance(fractions, str) else fractions
        self.side_file = self.fractions if isinstance(self.fractions, Path) else None
        self.test_share = test_share
        self.fold_count = folds or (None if peak is None or self.tuning else known_peak.FOLDS)
        self.fraction_errors = fraction_scale, fraction_noise
        training_share = (1 - test_share) * (1 - VALIDATION_SHARE if self.tuning else 1)
        self.request = replace(self.request, group=group, training_share=training_share)
        shapes = signal_shape, background_shape, peaking_background, peaking_yield
        if peak is None and any(setting is not None for setting in shapes):
            raise SettingError("Shapes are for the fit of a peak, so give data.peak too.")
        self.peak = None if peak is None else known_peak.KnownPeak(self.request, peak, *shapes, least_p_value)

    def fingerprint(self) -> str:
        """Of the selected events, so it is the same for any format, order and number of files."""
        self._require_settings()
        # The fit of a peak waits until the run has a folder in which to show it.
        table = None if self.peak else self.groups.table if self.groups else self.fraction_table
        given = self.peak.content() if self.peak else table and table.content()
        settings = [type(self).__name__, self.bins, given, bool(self.seed), self.test_share]
        return self.remembered(self.cache, settings, self._fingerprint)

    def _fingerprint(self) -> str:
        content = content_of(self.selected_rows)
        if self.peak:
            content += [self.peak.content()]
        elif self.groups:
            content += [self.groups.given(), len(self.split.edges)]
        else:
            content += [self.fraction_table.content() if self.fraction_table else [], len(self.split.edges)]
        # Earlier versions split by `seed`, and counted held-out labels in the fractions. Their runs are other runs.
        content += ["fixed split"] * bool(self.seed and self.split_seed is None)
        return digest(content + ["training labels"] * self._fractions_from_truth)

    @cached_property
    def groups(self) -> Groups | None:
        if self.request.z:
            return None
        # A table of files and their fractions needs no data.group, but may be given data.group=file.
        by_file = self.group is None
        if self.group == "file":
            self.request = replace(self.request, group=None)
            by_file = not all(match_columns(["file"], source.columns, source) for source in self.sources)
        self.request = replace(self.request, group=None if by_file else self.group)
        return Groups(self.request.group, self.fractions, self.request.seed)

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
        if self.groups:
            return self.read(self.request, self.groups)
        binning = self.bins if self.peak else self.binning
        edges = binning if isinstance(binning, list) else [-np.inf, np.inf]
        return self.read(replace(self.request, z_range=(edges[0], edges[-1])))

    @cached_property
    def events(self) -> tuple[BinnedEvents, Tensor]:
        """Those of both sides, and the edges."""
        rows = self.rows
        if self.groups:
            edges, events = torch.arange(len(self.groups.names) + 1.0), self.groups.events(rows, self.request)
        else:
            edges = edges_for(rows.z, self.binning)
            events = binned(rows, edges, self.fraction_table, self.request)
        if self._fractions_from_truth:
            return self.with_fractions_of(events, self.sides[0]), edges
        return replace(events, fractions=misstated(events.fractions, *self.fraction_errors, self.seed)), edges

    def with_fractions_of(self, events: BinnedEvents, rows: Tensor | slice) -> BinnedEvents:
        if not self._fractions_from_truth:
            return events
        assert isinstance(events, LabeledEvents)
        fractions = true_fractions(events, rows, whole=bool(self.groups and self.groups.whole))
        return replace(events, fractions=misstated(fractions, *self.fraction_errors, self.seed))

    @cached_property
    def sides(self) -> tuple[slice | Tensor, slice | Tensor]:
        last = 1 - self.test_share if self.tuning else 1
        cuts = np.searchsorted(self.rows.lots, [0, self.request.training_share, last])
        # Events without weight say nothing, and a batch of them could not be normalised.
        weighted = torch.from_numpy(self.rows.weights != 0)
        training, held_out = (
            slice(start, stop) if weighted.all() else start + weighted[start:stop].nonzero()[:, 0]
            for start, stop in (cuts[:2].tolist(), cuts[1:].tolist())
        )
        return training, held_out

    def load(self) -> Split:
        (events, edges), z, recipe = self.events, torch.from_numpy(self.rows.z).float(), self.rows.recipe
        training, held_out = (events.subset(side) for side in self.sides)
        if min(training.weights.sum(), held_out.weights.sum()) <= 0:
            raise SuiteError("Too few distinct events are left for both sides of the split to have a positive weight.")
        if self.groups and self.groups.whole:
            training = training.without_other_fractions()
        # A recipe has replaced the marker already, which could also be a category's code.
        missing, both_z = None if recipe else self.request.missing, (z[self.sides[0]], z[self.sides[1]])
        return Split(training, held_out, self.rows.feature_names, edges, self.request.z, both_z, missing, recipe)

    def folds(self) -> tuple[Tensor, Tensor] | None:
        if self.fold_count is None:
            return None
        keys = torch.from_numpy(self.rows.keys.view(np.int64))[self.sides[0]]
        if self.groups and self.groups.whole:
            trained, places = np.unique(self.split.training.bins.numpy(), return_inverse=True)
            drawn = self.groups.lots(FOLDS, trained)[places]
        else:
            drawn = lots(keys.numpy().view(np.uint64), self.request.seed, FOLDS)
        return keys, torch.from_numpy((drawn * self.fold_count).astype(np.int8))

    def facts(self) -> dict[str, Any]:
        events, _ = self.events
        facts = super().facts() | {
            "z": self.request.z,
            "features": self.rows.feature_names,
            "left_out": self.left_out,
            "rows": self.rows.counts,
            "dropped_rows": self.rows.dropped,
        }
        if categories := self.split.categories:
            facts["categories"] = {self.rows.feature_names[n]: len(names) for n, names in categories.items()}
        if self.groups:
            facts["groups"] = self.groups.facts(events, self.split.training)
            if self.groups.whole:
                return facts | {"edges": [], "fractions": []}
        effective = effective_counts(events.bins, events.weights, len(events.fractions))
        return facts | {
            "fractions": [float(f"{fraction:.6g}") for fraction in events.fractions.tolist()],
            "bin_events": events.bins.bincount(minlength=len(events.fractions)).tolist(),
            "effective_events": effective.round(decimals=1).tolist(),
        }

    @property
    def _fractions_from_truth(self) -> bool:
        return self.fractions is None and not self.peak

    def _require_settings(self) -> None:
        self.require_files()
        z, given = self.request.z, self.fractions is not None
        if z and self.group:
            raise SettingError("Give either data.z or data.group, and not both.")
        if not z and (self.bins is not None or self.peak or not (self.group or given)):
            raise SettingError(
                "Groups need no data.bins and no data.peak."
                if self.group
                else "Give data.z, the column in whose bins the signal fraction is known, or data.group."
            )
        if self.peak and given:
            raise SettingError("data.peak fits the fractions, so leave data.fractions out.")
        if not (given or self.peak or self.has_truth):
            raise SettingError(
                f"Give data.fractions, a table {'low,high' if z else 'group'},fraction, or the truth column as "
                f"data.label{', or the place of the signal in z as data.peak' * bool(z)}."
            )
        if z and self.bins is None and not (given or self.peak):
            raise SettingError(f"Give data.bins: a number of equal bins of {z}, or a list of their edges.")
