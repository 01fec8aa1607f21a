"""The lines that a finished run prints. `figures` maps each available figure of merit to its replicas' values."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from torch import Tensor

from suite.core.runs.record import NOT_ENOUGH_DATA
from suite.weak.io.reading import row_counts
from suite.weak.metrics import FEWEST_A_CLASS, quartiles

Lines = list[tuple[str, str]]


def spread(values: Tensor | None, form: str) -> str:
    if values is None:
        return NOT_ENOUGH_DATA
    low, median, high = (format(value, form) for value in quartiles(values).tolist())
    return median if low == high else f"{median} (quartiles {low} to {high})"


def headline(figures: Mapping[str, Tensor], side: str) -> str:
    if "auc" in figures:
        return f"{side} AUC {spread(figures['auc'], '.4f')}, sculpting {_median(figures, 'sculpting_loose')}"
    return f"implied AUC {_median(figures, 'implied_auc')}, sideband sculpting {_median(figures, 'sideband_sculpting')}"


def summary(
    title: str,
    facts: Mapping[str, Any],
    by_bin: Mapping[str, list[float | None]],
    checks: Lines,
    figures: Mapping[str, Tensor],
    side: str,
) -> Lines:
    known = "event labels" if facts["uses_labels"] else f"the fractions of {facts['occupied_bins']} bins"
    return [
        ("Run", title),
        ("Events", f"{facts['training_events']:,} for training, with {known}; {facts['held_out_events']:,} {side}"),
        *(_table_lines(facts, by_bin) if "rows" in facts else []),
        *checks,
        ("Replica spread", f"{facts['replica_spread']:.3f}, as an event's mean standard deviation in score"),
        *(truth_lines(facts, figures, side) if "held_out_background" in facts else []),
    ]


def truth_lines(facts: Mapping[str, Any], figures: Mapping[str, Tensor], side: str) -> Lines:
    def shown(name: str, form: str) -> str:
        return spread(figures.get(name), form)

    auc, background = f"{side.capitalize()} AUC", facts["held_out_background"]
    if "auc" not in figures:
        counts = f"{facts['held_out_events'] - background:,} signal and {background:,} background events"
        return [(auc, f"{NOT_ENOUGH_DATA}: {counts}, and each class needs {FEWEST_A_CLASS}")]
    return [
        (auc, shown("auc", ".4f")),
        *_reversed_replicas(figures["auc"]),
        ("Sculpting, bits", f"at 50% signal efficiency: {_sculpting(figures, 'sculpting')}"),
        ("", f"in the top tenth of the background: {_sculpting(figures, 'sculpting_loose')}"),
        ("Accuracy", shown("accuracy", ".2%")),
        ("Rejection", _rejection(figures)),
        ("Best eS/sqrt(eB)", shown("significance_improvement", ".1f")),
    ]


def _table_lines(facts: Mapping[str, Any], by_bin: Mapping[str, list[float | None]]) -> Lines:
    names = [f"{low:g} to {high:g}" for low, high in pairwise(facts["edges"])]
    width = max(map(len, [*names, facts["z"]]))
    predicted = [
        "" if value is None or error is None else f"{value:9.3g} ± {error:.2g}"
        for value, error in zip(by_bin["predicted"], by_bin["error"], strict=True)
    ]
    left_out = ", ".join(f"{column} (not in {file})" for column, file in facts["left_out"].items())
    bins = zip(names, facts["bin_events"], facts["effective_events"], facts["fractions"], predicted, strict=True)
    return [
        ("Rows", row_counts(facts["rows"], facts["dropped_rows"])),
        ("Features", ", ".join(facts["features"])),
        *([("Left out", left_out)] if left_out else []),
        ("Bins", f"{facts['z']:{width}}      events   effective   fraction  predicted, held out"),
        *(("", "{:{width}}  {:10,}  {:10,.0f}  {:9.4g}  {}".format(*row, width=width).rstrip()) for row in bins),
    ]


def _median(figures: Mapping[str, Tensor], name: str) -> str:
    return f"{quartiles(figures[name])[1]:.3f}" if name in figures else NOT_ENOUGH_DATA


def _sculpting(figures: Mapping[str, Tensor], name: str) -> str:
    noise = f"; noise alone gives {_median(figures, f'{name}_noise')}" if f"{name}_noise" in figures else ""
    return spread(figures.get(name), ".3f") + noise


def _reversed_replicas(aucs: Tensor) -> Lines:
    """The quartiles hide a few of them."""
    count = int((aucs < 0.5).sum())
    text = f"{count} of {len(aucs)} replicas ranked the classes the wrong way round (AUC under 0.5)"
    return [("Warning", text)] if count else []


def _rejection(figures: Mapping[str, Tensor]) -> str:
    passing = float(quartiles(figures["background_passing"])[1])
    if passing < 1:
        bound = quartiles(figures["rejection"])[1]
        return f"at least {bound:.0f} at 50% signal efficiency, where no background event passes"
    events = f"{passing:.0f} background event{'s' * (round(passing) != 1)}"
    return f"{spread(figures['rejection'], '.0f')} at 50% signal efficiency, from {events}"
