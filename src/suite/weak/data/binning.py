"""The bins of a table's events, and each bin's signal fraction."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import Field, StrictInt
from torch import Tensor

from suite.core.errors import SettingError, SuiteError
from suite.weak.data.events import SAME_FRACTION, BinnedEvents, LabeledEvents, bins_of, histogram
from suite.weak.io.fractions import FractionTable
from suite.weak.io.reading import Request, Rows

MOST_BINS = 1000
# An open end comes as text, because the JSON of a run's record has no infinity.
Bins = Annotated[StrictInt, Field(ge=2, le=MOST_BINS)] | list[float | Literal["-inf", "inf"]]


def checked_edges(given: Sequence[float | str]) -> list[float]:
    edges = [float(edge) for edge in given]
    if not 3 <= len(edges) <= MOST_BINS + 1 or not all(low < high for low, high in pairwise(edges)):
        raise SettingError(f"data.bins={edges} is not valid: it should be the rising edges of 2 to {MOST_BINS} bins.")
    return edges


def edges_for(z: np.ndarray, bins: int | list[float]) -> Tensor:
    if isinstance(bins, int):
        return torch.from_numpy(np.histogram_bin_edges(z, bins))
    # An open end stops at the last event.
    return torch.from_numpy(np.nan_to_num(bins, neginf=min(z.min(), bins[1]), posinf=max(z.max(), bins[-2])))


def binned(rows: Rows, edges: Tensor, table: FractionTable | None, request: Request) -> BinnedEvents:
    def name_of(number: int) -> str:
        return f"bin {edges[number]:g} to {edges[number + 1]:g} of '{request.z}'"

    given = (table.fractions, table.errors) if table else ()
    return counted(rows, bins_of(torch.from_numpy(rows.z), edges), len(edges) - 1, request, name_of, *given)


def counted(
    rows: Rows,
    bins: Tensor,
    count: int,
    request: Request,
    name_of: Callable[[int], str],
    fractions: ArrayLike | None = None,
    errors: ArrayLike | None = None,
) -> BinnedEvents:
    """With the given `fractions`, or else with the weighted share of signal among all events."""
    totals, occupied = np.bincount(bins, rows.weights, count), np.bincount(bins, minlength=count) > 0
    for number in np.flatnonzero(occupied & (totals <= 0)).tolist():
        raise SuiteError(
            f"In the {name_of(number)}, the weights in '{request.weight}' sum to {totals[number]:.4g}, and must sum "
            "above zero. Merge it with another."
        )
    if fractions is None:
        fractions = shares = np.bincount(bins, rows.weights * rows.labels, count) / np.where(occupied, totals, 1)
        for number in np.flatnonzero(abs(shares - 0.5) > 0.5 + SAME_FRACTION).tolist():
            raise SuiteError(
                f"In the {name_of(number)}, negative weights in '{request.weight}' give a signal fraction of "
                f"{shares[number]:.4g}, outside 0..1. Merge it with another."
            )
    # Only ratios of weights count, and a cross-section in barns would leave float32's range when squared.
    weights = torch.from_numpy(rows.weights / (np.abs(rows.weights).mean() or 1)).float()
    known = torch.from_numpy(rows.features), weights, bins, torch.tensor(fractions).float().clamp(0, 1)
    spread = None if errors is None else torch.tensor(errors).float()
    if rows.labels is None:
        return BinnedEvents(*known, fraction_errors=spread)
    return LabeledEvents(*known, torch.from_numpy(rows.labels), fraction_errors=spread)


def true_fractions(events: LabeledEvents, rows: Tensor | slice, whole: bool) -> Tensor:
    """The weighted share of signal among those `rows` alone, so that no other event's label reaches the training.

    A bin with none of them gets their mean. A group that is held out `whole` can only keep its own.
    """
    bins, weights, count = events.bins[rows], events.weights[rows], len(events.fractions)
    totals, signal = (histogram(bins, values, count) for values in (weights, weights * events.labels[rows]))
    others = events.fractions if whole else (events.bins.bincount(minlength=count) > 0) * signal.sum() / totals.sum()
    return torch.where(totals > 0, signal / totals, others).float().clamp(0, 1)


def misstated(fractions: Tensor, scale: float, noise: float, seed: int) -> Tensor:
    """For studies of wrong fractions: all are off by one factor, and each by a relative Gaussian error of its own."""
    errors = np.random.default_rng(seed).normal(1, noise, len(fractions))
    return (fractions * scale * torch.from_numpy(errors).float()).clamp(0, 1)
