"""What cuts on the score do to the spectrum of z. It needs no truth."""

import math
from typing import Any

import numpy as np

from suite.weak.evaluation.curves import significant
from suite.weak.spectrum.histogram import Spectrum

SHOWN_SHARES = (0.5, 0.1)
# The run's bins are divided until there are about this many, while each keeps about this many events.
SHOWN_BINS, EVENTS_A_BIN = 30, 100


def spectrum_curves(
    z: np.ndarray, weights: np.ndarray, scores: np.ndarray, edges: np.ndarray, divide: bool
) -> dict[str, Any]:
    """The histograms of all events and of the highest scores. `divide` is false where z is only a bin's centre."""
    whole = Spectrum(z, weights)
    if divide:
        parts = max(1, math.floor(min(SHOWN_BINS, len(z) / EVENTS_A_BIN) / (len(edges) - 1) + 0.5))
        inner = np.linspace(edges[:-1], edges[1:], parts, endpoint=False)[1:].ravel()
        edges = np.union1d(edges, whole.snapped(inner))
    # The ends were float64, and z may have been rounded across them.
    open_edges = np.r_[-np.inf, edges[1:-1], np.inf]
    selections = [scores >= cut for cut in np.quantile(scores, 1 - np.array(SHOWN_SHARES))]
    counts, variances = np.stack(
        [whole.between(open_edges), *(Spectrum(z[rows], weights[rows]).between(open_edges) for rows in selections)], 1
    )
    return {
        "edges": significant(edges, 8),
        "kept": significant(np.array([1, *(rows.mean() for rows in selections)])),
        "counts": significant(counts),
        "errors": significant(np.sqrt(variances.clip(min=0))),
    }
