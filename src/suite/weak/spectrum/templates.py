"""A user's template of z: a table of bins, or simulated events."""

from pathlib import Path

import numpy as np

from suite.core.errors import SuiteError
from suite.core.io.tables import match_columns, require_columns
from suite.weak.io.base import Source
from suite.weak.io.markers import without_marker
from suite.weak.io.reading import Request
from suite.weak.io.sources import chunks_of, open_sources
from suite.weak.spectrum.components import Template

BIN_COLUMNS = ["low", "high", "count"]
# Simulated events are kept in this many bins, far more than a fit has.
FINE_BINS = 4000


def read_template(pattern: str, request: Request) -> Template:
    problems = []
    for columns in ([request.z], BIN_COLUMNS):
        try:
            sources = open_sources([pattern], None, columns)
            for source in sources:
                require_columns(columns, source.columns, source)
        except SuiteError as error:
            problems.append(error)
            continue
        return _of_bins(sources) if columns is BIN_COLUMNS else _of_events(sources, request, pattern)
    raise SuiteError(f"{problems[0]} A template holds events with a column '{request.z}', or bins as low,high,count.")


def _of_bins(sources: list[Source]) -> Template:
    source, *others = sources
    if others:
        raise SuiteError(f"A template of bins is one table, and both {source} and {others[0]} match.")
    names = [*BIN_COLUMNS, *match_columns(["error"], source.columns, source)]
    table = np.hstack([[chunk.numbers(name) for name in names] for chunk in chunks_of(source, names)])
    low, high, counts, *errors = table[:, table[0].argsort()]
    if not np.isfinite(table).all() or len(low) < 2 or (high <= low).any() or not counts.sum() > 0:
        raise SuiteError(f"The template {source} needs several bins, with low under high and a number in every cell.")
    if (abs(low[1:] - high[:-1]) > 0.01 * (high - low).min()).any():
        raise SuiteError(f"The bins of the template {source} should leave no gap and not overlap.")
    # Whole numbers were counted. Any others come from a curve, which has no statistical error.
    variances = errors[0] ** 2 if errors else abs(counts) * (counts % 1 == 0).all()
    return Template(Path(source.path).name, np.r_[low, high[-1]], counts, variances)


def _of_events(sources: list[Source], request: Request, pattern: str) -> Template:
    """The run's weight and selection apply where a file has their columns."""
    parts = []
    for source in sources:
        weight = list(match_columns(filter(None, [request.weight]), source.columns, source))
        cut = request.selection
        if cut and len(match_columns(cut.columns, source.columns, source)) < len(set(cut.columns)):
            cut = None
        columns = [request.z, *weight, *(cut.columns if cut else [])]
        for chunk in chunks_of(source, columns, cut.words if cut else []):
            kept = chunk.where(cut(chunk)) if cut else chunk
            weights = kept.numbers(weight[0]) if weight else np.ones(len(kept))
            parts.append([without_marker(kept.numbers(request.z), request.missing), weights])
    events = np.hstack(parts)
    z, weights = events[:, np.isfinite(events).all(axis=0)]
    if len(values := np.unique(z)) < 3 or not weights.sum() > 0:
        raise SuiteError(f"The template {pattern} has too few events with a value of '{request.z}'.")
    between = (values[1:] + values[:-1]) / 2
    edges = np.r_[2 * values[0] - between[0], between[:: len(between) // FINE_BINS + 1], 2 * values[-1] - between[-1]]
    return Template(Path(pattern).name, edges, *(np.histogram(z, edges, weights=w)[0] for w in (weights, weights**2)))
