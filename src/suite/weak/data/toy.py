"""The report's toy data. It states no parameters: these reproduce its AUC and the two bin fractions that it quotes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, NonNegativeInt
from scipy.special import ndtr, ndtri

from suite.core.build import OpenShare, Share
from suite.core.files import digest
from suite.weak.data.base import EventData, Split
from suite.weak.data.events import LabeledEvents, bin_events

SEPARATION = 3.35  # between the two unit Gaussians, along the diagonal
Z_LOW, Z_HIGH = 2.0, 30.0
PEAK, PEAK_WIDTH = 15.0, 2.75
HELD_OUT_SHARE = 0.1
# Raise it when a seed starts to give other events.
GENERATOR_VERSION = 1
PORTRAIT_EVENTS = 400


@dataclass(frozen=True)
class Sample:
    """Events of one class."""

    features: np.ndarray  # [events, 2]
    z: np.ndarray

    def correlation(self) -> float | None:
        """Pearson's r between x1 and z."""
        return round(float(np.corrcoef(self.features[:, 0], self.z)[0, 1]), 4) if len(self.z) > 1 else None


class Toy(EventData):
    title = "Toy"

    def __init__(
        self,
        seed: NonNegativeInt = 0,
        signal_sorted: Share = 0.0,
        background_sorted: Share = 0.0,
        events: Annotated[int, Field(ge=20, le=10**8)] = 100_000,
        signal_share: OpenShare = 0.2,
        bins: Annotated[int, Field(ge=1, le=10_000)] = 28,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.seed = seed
        self.signal_sorted = signal_sorted
        self.background_sorted = background_sorted
        self.events = events
        self.signal_share = signal_share
        self.edges = np.linspace(Z_LOW, Z_HIGH, bins + 1)

    def fingerprint(self) -> str:
        return digest([GENERATOR_VERSION, SEPARATION, Z_LOW, Z_HIGH, PEAK, PEAK_WIDTH, HELD_OUT_SHARE])

    @cached_property
    def sides(self) -> list[tuple[Sample, Sample]]:
        """(signal, background) of the training side and of the held-out side.

        Each side is sorted by itself, so that no sorting changes a bin's size or fraction on either.
        """
        rng = np.random.default_rng([self.seed, self.tuning])
        held_out, sides = round(HELD_OUT_SHARE * self.events), []
        for count in (self.events - held_out, held_out):
            signal_count = min(max(1, round(self.signal_share * count)), count - 1)
            signal = partly_sorted(draw_signal(signal_count, rng), self.signal_sorted, rng)
            background = partly_sorted(draw_background(count - signal_count, rng), self.background_sorted, rng)
            sides.append((signal, background))
        return sides

    def load(self) -> Split:
        training, held_out = (self._binned(*side) for side in self.sides)
        held_out = replace(held_out, fractions=training.fractions)
        training_z, held_out_z = (torch.from_numpy(np.r_[signal.z, rest.z]).float() for signal, rest in self.sides)
        return Split(training, held_out, ["x1", "x2"], torch.from_numpy(self.edges), z=(training_z, held_out_z))

    def facts(self) -> dict[str, Any]:
        signal, background = self.sides[0]
        correlations = {"signal_correlation": signal.correlation(), "background_correlation": background.correlation()}
        return super().facts() | correlations

    def portrait(self) -> dict[str, Any]:
        portrait = {}
        cumulatives = {"signal": signal_cdf(self.edges), "background": background_cdf(self.edges)}
        for (name, cumulative), sample in zip(cumulatives.items(), self.sides[0], strict=True):
            shown = math.ceil(PORTRAIT_EVENTS * len(sample.z) / len(self.split.training.bins))
            portrait[name] = {
                "x1": sample.features[:shown, 0].round(2).tolist(),
                "x2": sample.features[:shown, 1].round(2).tolist(),
                "z": sample.z[:shown].round(1).tolist(),
                "counts": np.histogram(sample.z, self.edges)[0].tolist(),
                "expected": (len(sample.z) * np.diff(cumulative)).round(1).tolist(),
            }
        return portrait

    def _binned(self, signal: Sample, background: Sample) -> LabeledEvents:
        features = torch.from_numpy(np.concatenate([signal.features, background.features]))
        z = torch.from_numpy(np.concatenate([signal.z, background.z]))
        labels = torch.arange(len(z)) < len(signal.z)
        return bin_events(features, z, labels, torch.ones(len(z)), torch.from_numpy(self.edges))


def draw_signal(count: int, rng: np.random.Generator) -> Sample:
    """z is a Gaussian, cut off at the ends of the range."""
    z = PEAK + PEAK_WIDTH * ndtri(rng.uniform(_peak_cdf(Z_LOW), _peak_cdf(Z_HIGH), count))
    return Sample(rng.normal(SEPARATION / math.sqrt(2), 1, (count, 2)), z)


def draw_background(count: int, rng: np.random.Generator) -> Sample:
    """z has a density of 1/z."""
    z = Z_LOW * (Z_HIGH / Z_LOW) ** rng.random(count)
    return Sample(rng.normal(0, 1, (count, 2)), z)


def partly_sorted(sample: Sample, share: float, rng: np.random.Generator) -> Sample:
    """A random `share` of the events swap their z so that it rises with x1.

    Every share uses up the same random numbers, so it changes nothing that is drawn afterwards.
    """
    chosen = rng.permutation(len(sample.z))[: round(share * len(sample.z))]
    z = sample.z.copy()
    z[chosen[sample.features[chosen, 0].argsort()]] = np.sort(z[chosen])
    return Sample(sample.features, z)


def signal_cdf(z: np.ndarray) -> np.ndarray:
    return (_peak_cdf(z) - _peak_cdf(Z_LOW)) / (_peak_cdf(Z_HIGH) - _peak_cdf(Z_LOW))


def background_cdf(z: np.ndarray) -> np.ndarray:
    return np.log(z / Z_LOW) / math.log(Z_HIGH / Z_LOW)


def _peak_cdf(z: float | np.ndarray) -> Any:
    return ndtr((z - PEAK) / PEAK_WIDTH)
