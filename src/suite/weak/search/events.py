"""The events of a search: a user's tables, read as for any other run, but with no fractions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from suite.core.errors import SettingError, SuiteError
from suite.core.files import digest
from suite.weak.data.binning import Bins, checked_edges, edges_for
from suite.weak.data.event_files import EventFiles, content_of
from suite.weak.io.reading import Rows
from suite.weak.search.windows import widening_edges

FEWEST_EVENTS, MOST_FEATURES, MOST_BINS = 1000, 50, 200


@dataclass(frozen=True)
class Spectrum:
    """Distinct events within the edges, in a random order."""

    feature_names: list[str]
    features: np.ndarray  # [events, features], NaN where missing
    z: np.ndarray
    weights: np.ndarray
    edges: np.ndarray

    @cached_property
    def bins(self) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1], self.z, side="right")

    @cached_property
    def places(self) -> np.ndarray:
        """Along z, from -1 to 1, with the same length for every bin."""
        return np.interp(self.z, self.edges, np.linspace(-1, 1, len(self.edges)))


class SearchEvents(EventFiles):
    path_arguments = ("files",)
    memory_arguments = ("events",)

    def __init__(
        self, seed: NonNegativeInt = 0, title: str = "search", bins: Bins | None = None, **shared: Any
    ) -> None:
        super().__init__(split_seed=seed, **shared)
        self.title = title
        self.bins = checked_edges(bins) if isinstance(bins, list) else bins

    def fingerprint(self) -> str:
        return digest([*content_of(self.rows), len(self.spectrum.z)])

    @cached_property
    def rows(self) -> Rows:
        if not (self.files[None] or self.frame):
            raise SettingError("Give data.files, the tables of events.")
        self.require_files()
        if not self.request.z:
            raise SettingError("Give data.z, the column in which to look for a peak.")
        bins = len(self.bins) - 1 if isinstance(self.bins, list) else self.bins or 0
        if bins > MOST_BINS or len(self.features) > MOST_FEATURES:
            raise SettingError(f"A search takes up to {MOST_BINS} bins and {MOST_FEATURES} features.")
        ends = (self.bins[0], self.bins[-1]) if isinstance(self.bins, list) else self.request.z_range
        return self.read(replace(self.request, z_range=ends))

    @cached_property
    def spectrum(self) -> Spectrum:
        rows = self.rows
        # Repeats are neighbours. They are one event with their summed weight, since they are no further evidence.
        firsts = np.flatnonzero(np.r_[True, np.diff(rows.keys) != 0])
        z, weights = rows.z[firsts], np.add.reduceat(rows.weights, firsts)
        kept = np.isfinite(z) & (weights != 0)
        if kept.sum() < FEWEST_EVENTS:
            raise SuiteError(f"A search needs {FEWEST_EVENTS:,} distinct events, and has {kept.sum():,}.")
        edges = edges_for(z[kept], self.bins).numpy() if self.bins else widening_edges(z[kept])
        kept &= (z >= edges[0]) & (z <= edges[-1])
        return Spectrum(rows.feature_names, rows.features[firsts[kept]], z[kept], weights[kept], edges)
