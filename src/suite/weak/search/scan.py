"""The method: train a classifier in every window, and count the events that it selects.

Each fold is scored by a classifier that was trained on the folds before it, and on no others. In ordinary
cross-validation every fold also trains the others, so one fluctuation is first learnt and then counted, and the counts
have longer tails than Poisson's. Here an event's z has no bearing on whether it is selected.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from suite.core.build import OpenShare
from suite.core.data import derived_seed
from suite.core.errors import SettingError, SuiteError
from suite.weak.search.boxes import BoxFinder
from suite.weak.search.classifier import fit_classifier, parabola_terms
from suite.weak.search.events import Spectrum
from suite.weak.search.excess import Counts, Excess, excesses_of
from suite.weak.search.flattening import Treatment, changes_abruptly, flattened, still_follow_z
from suite.weak.search.windows import Window, windows_over

# The first folds only train: with fewer, a classifier would seldom have found the signal yet.
FOLDS, TRAINING_FOLDS = 10, 2
# A cut that would keep fewer events is not tried.
FEWEST_SELECTED = 24
# The purposes of random numbers.
FLATTENING, BOXES, SHUFFLING = range(3)


@dataclass(frozen=True)
class ScanSettings:
    revision = "1"

    widths: Annotated[list[Annotated[int, Field(ge=2)]], Field(min_length=1)]
    cuts: Annotated[list[OpenShare], Field(min_length=1)]
    pseudo_experiment: PositiveInt | None = None
    parts: PositiveInt = 1
    part: NonNegativeInt | None = None

    def __post_init__(self) -> None:
        if self.part is not None and self.part >= self.parts:
            raise SettingError(f"method.part={self.part} is not valid: it should be under method.parts={self.parts}.")


class Scan:
    def __init__(self, spectrum: Spectrum, settings: ScanSettings, seed: int) -> None:
        self.spectrum, self.seed = spectrum, seed
        events, bins = len(spectrum.z), len(spectrum.edges) - 1
        self.folds = np.arange(events) * FOLDS // events
        self.fold_starts = np.searchsorted(self.folds, np.arange(FOLDS + 1))
        self.counted = slice(self.fold_starts[TRAINING_FOLDS], events)
        self.total, self.squares = self._sums(self.counted)
        usable = np.bincount(spectrum.bins[self.counted], minlength=bins) * (self.total > 0)
        self.windows = windows_over(usable, settings.widths)
        if not self.windows:
            raise SuiteError(
                f"No window of {settings.widths} bins has events in it and in a sideband on either side, among these "
                f"{bins} bins. Give more bins in data.bins, or narrower windows in method.widths."
            )
        counted = events - self.counted.start
        self.cuts = [cut for cut in sorted(set(settings.cuts)) if cut * counted >= FEWEST_SELECTED]
        if not self.cuts:
            raise SuiteError(
                f"No cut in method.cuts keeps {FEWEST_SELECTED} of the {counted:,} events that are counted."
            )

        rng = self._rng(FLATTENING)
        scores, treatments = zip(*(flattened(feature, spectrum, rng) for feature in spectrum.features.T), strict=True)
        self.treatments = dict(zip(spectrum.feature_names, treatments, strict=True))
        # The row of the features that each event gets. A pseudo-experiment deals them out anew, which leaves no peak.
        self.rows = np.arange(events)
        if settings.pseudo_experiment is not None:
            self._rng(SHUFFLING, settings.pseudo_experiment).shuffle(self.rows)
        self.terms = parabola_terms(np.stack([row[self.rows] for row in scores]))
        self.follows_z = Treatment.BINS in treatments or still_follow_z(self.terms, spectrum.places)
        sizes = np.bincount(spectrum.bins, minlength=bins)
        self.places = np.bincount(spectrum.bins, spectrum.places, bins) / sizes.clip(min=1)

    @cached_property
    def finder(self) -> BoxFinder:
        scores = self.terms[1 : 1 + len(self.spectrum.feature_names)]
        return BoxFinder(scores, self.spectrum.bins, self.folds, self._rng(BOXES))

    def train(self, window: Window) -> np.ndarray:
        """[counted folds, terms]: the classifier that scores each."""
        classifiers = []
        for fold in range(TRAINING_FOLDS, FOLDS):
            stop, box = self.fold_starts[fold], self.finder.best_box(window, fold)
            classifiers.append(fit_classifier(self.terms[:, :stop], self.spectrum.bins[:stop], window, box))
        return np.array(classifiers, np.float32)

    def bands(self, classifiers: np.ndarray) -> list[np.ndarray]:
        """For each cut, the events that pass it and no tighter one. A cut keeps its share of every counted fold."""
        by_fold = []
        for fold, classifier in enumerate(classifiers, TRAINING_FOLDS):
            start, stop = self.fold_starts[fold : fold + 2]
            kept = (np.array(self.cuts) * (stop - start)).round().astype(int).clip(1)
            order = start + np.argpartition(-classifier @ self.terms[:, start:stop], kept - 1)
            by_fold.append(np.split(order, kept)[:-1])
        return [np.concatenate(band) for band in zip(*by_fold, strict=True)]

    def excesses(self, window: Window, classifiers: np.ndarray) -> list[Excess]:
        return excesses_of(window, self.cuts, [self._counts(band) for band in self.bands(classifiers)])

    def abrupt_features(self, window: Window) -> list[str]:
        """Those that follow z and jump or kink between the window's sidebands, or within them."""
        spectrum = self.spectrum
        lower, _, upper = window.regions(len(self.total))
        return [
            name
            for (name, treatment), feature in zip(self.treatments.items(), spectrum.features.T, strict=True)
            if treatment != Treatment.NONE and changes_abruptly(feature[self.rows], spectrum.bins, np.r_[lower, upper])
        ]

    def _counts(self, selected: np.ndarray) -> Counts:
        """A bin's unit is the typical weight of its events, scaled to that of the selected ones."""
        passed, squares = self._sums(selected)
        total = self.total.clip(min=0)
        passed = passed.clip(0, total)
        units = np.divide(self.squares, total, out=np.ones(len(total)), where=total > 0)
        scale = (squares / units**2).sum() / (passed / units).sum() if passed.any() else 1
        return Counts(passed, total, units * scale, self.places, self.follows_z)

    def _sums(self, events: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """In each bin, of the weights and of their squares."""
        bins, weights, count = self.spectrum.bins[events], self.spectrum.weights[events], len(self.spectrum.edges) - 1
        return np.bincount(bins, weights, count), np.bincount(bins, weights**2, count)

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng(derived_seed(self.seed, *purpose))
