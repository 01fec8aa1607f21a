"""A classifier's figures of merit, with event weights, which the ranking metrics of torchmetrics do not take."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from suite.weak.data.events import histogram

SIGNAL_EFFICIENCY = 0.5
# A good classifier passes only a handful of background events at that cut, too few for a histogram of z.
LOOSE_BACKGROUND_EFFICIENCY = 0.1
# With fewer held-out events of either class, a run gives no figure of merit.
FEWEST_A_CLASS = 10
# Sums of weights round, and must not step over a cut that meets an efficiency exactly.
ROUNDING = 1e-12
NOISE_DRAWS = 15


@dataclass(frozen=True)
class Roc:
    """The efficiencies of passing events with a score of `cuts` or more. The first cut passes none."""

    cuts: Tensor
    signal: Tensor
    background: Tensor

    @classmethod
    def of(cls, scores: Tensor, labels: Tensor, weights: Tensor) -> "Roc":
        ranked, order = scores.sort(descending=True)
        cuts, ties = ranked.unique_consecutive(return_counts=True)
        passing = (torch.stack([labels, ~labels]) * weights.double()).index_select(1, order).cumsum(dim=1)
        passing = passing.index_select(1, ties.cumsum(dim=0) - 1)
        signal, background = torch.nn.functional.pad(passing / passing[:, -1:], (1, 0))
        return cls(torch.nn.functional.pad(cuts, (1, 0), value=torch.inf), signal, background)

    def auc(self) -> Tensor:
        return torch.trapezoid(self.signal, self.background)


def first_reaching(efficiencies: Tensor, wanted: float | Tensor) -> Tensor:
    """The index of the tightest cut with the `wanted` efficiency. Negative weights can make an efficiency fall."""
    return torch.searchsorted(efficiencies.cummax(dim=0).values, wanted - ROUNDING).clamp(max=len(efficiencies) - 1)


def jensen_shannon(first: Tensor, second: Tensor) -> Tensor:
    """The divergence of two histograms in bits: 0 for one shape, 1 for no overlap, NaN if either is empty."""
    shapes = torch.stack([first, second]).clamp(min=0)
    shapes = shapes / shapes.sum(dim=1, keepdim=True)
    entropy = torch.special.entr(shapes.mean(dim=0)).sum() - torch.special.entr(shapes).sum() / 2
    return (entropy / entropy.new_tensor(2).log()).clamp(min=0)


def quartiles(values: Tensor) -> Tensor:
    """Over the replicas, from [replicas, ...] to [3, ...]."""
    return values.quantile(values.new_tensor([0.25, 0.5, 0.75]), dim=0)


def accuracy(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """At a score of one half. `logits` is [replicas, events]."""
    return ((logits > 0) == labels).double() @ (weights.double() / weights.double().sum())


@dataclass(frozen=True)
class ScoredEvents:
    """One network's logits, and the truth about those events."""

    logits: Tensor
    labels: Tensor
    weights: Tensor
    bins: Tensor
    bin_count: int

    @cached_property
    def roc(self) -> Roc:
        return Roc.of(self.logits, self.labels, self.weights)

    def background_spectra(self, cut: Tensor) -> tuple[Tensor, Tensor]:
        """The z histograms of the background that passes and that fails."""
        slots = self.bins + self.bin_count * (self.logits < cut)
        passing, failing = histogram(slots, self.weights * ~self.labels, 2 * self.bin_count).chunk(2)
        return passing, failing

    def sculpting_noise(self, cut: Tensor) -> Tensor:
        """The median sculpting of a cut that passes as many background events at random."""
        bins, weights, logits = (values[~self.labels] for values in (self.bins, self.weights, self.logits))
        whole, passing = histogram(bins, weights, self.bin_count), int((logits >= cut).sum())
        # The divergence is symmetric, so the smaller side is drawn.
        count, random = min(passing, len(bins) - passing), np.random.default_rng(0)
        draws = (torch.from_numpy(random.choice(len(bins), count, replace=False)) for _ in range(NOISE_DRAWS))
        parts = (histogram(bins[rows], weights[rows], self.bin_count) for rows in draws)
        return torch.stack([jensen_shannon(part, whole - part) for part in parts]).median()

    def loose_cut(self) -> Tensor:
        return self.roc.cuts[first_reaching(self.roc.background, LOOSE_BACKGROUND_EFFICIENCY)]

    def figures(self) -> dict[str, Tensor]:
        roc, background = self.roc, self.weights[~self.labels].double()
        working_point = first_reaching(roc.signal, SIGNAL_EFFICIENCY)
        # The sample cannot show an efficiency below one event's, so the two ratios are lower bounds there.
        resolved = roc.background.clamp(min=background.square().sum() / background.sum().square())
        return {
            "accuracy": accuracy(self.logits, self.labels, self.weights),
            "auc": roc.auc(),
            "rejection": 1 / resolved[working_point],
            "significance_improvement": (roc.signal / resolved.sqrt()).max(),
            "sculpting": jensen_shannon(*self.background_spectra(roc.cuts[working_point])),
            "sculpting_loose": jensen_shannon(*self.background_spectra(self.loose_cut())),
            "sculpting_noise": self.sculpting_noise(roc.cuts[working_point]),
            "sculpting_loose_noise": self.sculpting_noise(self.loose_cut()),
            "background_passing": ((self.logits >= roc.cuts[working_point]) & ~self.labels).sum().double(),
        }


class FiguresOfMerit(Metric):
    """Name -> [replicas], with NaN where the events cannot give a value."""

    full_state_update = False
    logits: list[Tensor]
    labels: list[Tensor]
    weights: list[Tensor]
    bins: list[Tensor]

    def __init__(self, bin_count: int) -> None:
        super().__init__()
        self.bin_count = bin_count
        for name in ("logits", "labels", "weights", "bins"):
            self.add_state(name, default=[], dist_reduce_fx="cat")

    def update(self, logits: Tensor, labels: Tensor, weights: Tensor, bins: Tensor) -> None:
        """`logits` is [replicas, events]."""
        self.logits.append(logits.T)
        self.labels.append(labels)
        self.weights.append(weights)
        self.bins.append(bins)

    def replicas(self) -> Iterator[ScoredEvents]:
        """One at a time, since each keeps its whole ROC curve."""
        labels, weights, bins = map(dim_zero_cat, (self.labels, self.weights, self.bins))
        return (
            ScoredEvents(row.contiguous(), labels, weights, bins, self.bin_count) for row in dim_zero_cat(self.logits).T
        )

    def compute(self) -> dict[str, Tensor]:
        figures = [scored.figures() for scored in self.replicas()]
        return {name: torch.stack([replica[name] for replica in figures]) for name in figures[0]}
