"""The bins of a table's events, and each bin's signal fraction."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, StrictInt
from torch import Tensor

from suite.core.errors import SettingError, SuiteError
from suite.weak.data.events import SAME_FRACTION, BinnedEvents, bin_events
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
    """With the table's fractions if there is one, and else with the weighted share of signal."""
    labels = np.zeros(len(rows.z), bool) if rows.labels is None else rows.labels
    # Only ratios of weights count, and a cross-section in barns would leave float32's range when squared.
    weights = rows.weights / (np.abs(rows.weights).mean() or 1)
    features, z, truth, scaled = map(torch.from_numpy, (rows.features, rows.z, labels, weights))
    events = bin_events(features, z, truth, scaled, edges)
    totals = np.bincount(events.bins.numpy(), rows.weights, len(edges) - 1)
    for number in events.occupied().tolist():
        name, fraction = f"bin {edges[number]:g} to {edges[number + 1]:g} of '{request.z}'", events.fractions[number]
        if totals[number] <= 0:
            raise SuiteError(
                f"In the {name}, the weights in '{request.weight}' sum to {totals[number]:.4g}, and must sum above "
                "zero. Merge it with a neighbour."
            )
        if table is None and not -SAME_FRACTION <= fraction <= 1 + SAME_FRACTION:
            raise SuiteError(
                f"In the {name}, negative weights in '{request.weight}' give a signal fraction of {fraction:.4g}, "
                "outside 0..1. Merge it with a neighbour."
            )
    events = replace(events, fractions=torch.tensor(table.fractions).float() if table else events.fractions.clamp(0, 1))
    return events.without_labels() if rows.labels is None else events


def misstated(fractions: Tensor, scale: float, noise: float, seed: int) -> Tensor:
    """For studies of wrong fractions: all are off by one factor, and each by a relative Gaussian error of its own."""
    errors = np.random.default_rng(seed).normal(1, noise, len(fractions))
    return (fractions * scale * torch.from_numpy(errors).float()).clamp(0, 1)
