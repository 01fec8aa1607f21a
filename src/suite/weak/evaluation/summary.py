"""The lines that a finished run prints. `figures` maps each available figure of merit to its replicas' values."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from torch import Tensor

from suite.core.runs.record import NOT_ENOUGH_DATA
from suite.weak.io.reading import row_counts
from suite.weak.metrics import FEWEST_A_CLASS, quartiles

Lines = list[tuple[str, str]]
# More groups get one line in all.
LISTED_GROUPS = 8


def spread(values: Tensor | None, form: str) -> str:
    if values is None:
        return NOT_ENOUGH_DATA
    low, median, high = (format(value, form) for value in quartiles(values).tolist())
    return median if low == high else f"{median} (quartiles {low} to {high})"


def headline(figures: Mapping[str, Tensor], side: str) -> str:
    names = {"sculpting_loose": "sculpting"}
    if "auc" not in figures:
        names = {"implied_auc": "implied AUC", "sideband_sculpting": "sideband sculpting"}
    parts = [f"{label} {_median(figures, name)}" for name, label in names.items() if name in figures]
    if "auc" in figures:
        parts.insert(0, f"{side} AUC {spread(figures['auc'], '.4f')}")
    elif "tail_sigmas" in figures:
        parts.append(f"best scores follow the fractions at {float(figures['tail_sigmas']):.1f} sigma")
    return ", ".join(parts) or NOT_ENOUGH_DATA


def summary(
    title: str,
    facts: Mapping[str, Any],
    by_bin: Mapping[str, list[float | None]],
    checks: Lines,
    figures: Mapping[str, Tensor],
    side: str,
) -> Lines:
    kind = "groups" if "groups" in facts else "bins"
    known = "event labels" if facts["uses_labels"] else f"the fractions of {facts['occupied_bins']:,} {kind}"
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
    sculpting = [
        ("Sculpting, bits", f"at 50% signal efficiency: {_sculpting(figures, 'sculpting')}"),
        ("", f"in the top tenth of the background: {_sculpting(figures, 'sculpting_loose')}"),
    ]
    return [
        (auc, shown("auc", ".4f")),
        *_reversed_replicas(figures["auc"]),
        *([] if "groups" in facts else sculpting),
        ("Accuracy", shown("accuracy", ".2%")),
        ("Rejection", _rejection(figures)),
        ("Best eS/sqrt(eB)", shown("significance_improvement", ".1f")),
    ]


def _table_lines(facts: Mapping[str, Any], by_bin: Mapping[str, list[float | None]]) -> Lines:
    categories, groups = facts.get("categories", {}), facts.get("groups")
    features = [f"{name} ({categories[name]} categories)" if name in categories else name for name in facts["features"]]
    left_out = ", ".join(f"{column} (not in {file})" for column, file in facts["left_out"].items())
    lines = [("Rows", row_counts(facts["rows"], facts["dropped_rows"])), ("Features", ", ".join(features))]
    lines += [("Left out", left_out)] if left_out else []
    if not groups:
        names = [f"{low:g} to {high:g}" for low, high in pairwise(facts["edges"])]
        return lines + _bin_lines("Bins", facts["z"], names, range(len(names)), facts, by_bin)
    if groups["without_events"]:
        lines.append(("Unused fractions", f"{groups['without_events']:,} of the table's groups have no events"))
    if groups["count"] <= LISTED_GROUPS:
        order = sorted(range(groups["count"]), key=facts["fractions"].__getitem__)
        return lines + _bin_lines("Groups", "", groups["names"], order, facts, by_bin)
    sizes = "{0:,.0f} to {2:,.0f} events (median {1:,.0f})".format(*groups["sizes"])
    fractions = "fractions {0:.3g} to {2:.3g} (median {1:.3g})".format(*groups["fractions"])
    held_out = "; each lies whole on one side of the split" * groups["whole"]
    return [*lines, ("Groups", f"{groups['count']:,}, with {sizes} and {fractions}{held_out}")]


def _bin_lines(
    label: str,
    header: str,
    names: list[str],
    order: Iterable[int],
    facts: Mapping[str, Any],
    by_bin: Mapping[str, list[float | None]],
) -> Lines:
    width = max(map(len, [*names, header]))
    predicted = [
        "" if value is None or error is None else f"{value:9.3g} ± {error:.2g}"
        for value, error in zip(by_bin["predicted"], by_bin["error"], strict=True)
    ]
    # A fitted peak's far tails reach down to 1e-19.
    fractions = [fraction * (fraction > 1e-6 * max(facts["fractions"])) for fraction in facts["fractions"]]
    rows = list(zip(names, facts["bin_events"], facts["effective_events"], fractions, predicted, strict=True))
    return [
        (label, f"{header:{width}}      events   effective   fraction  predicted, held out"),
        *(("", "{:{width}}  {:10,}  {:10,.0f}  {:9.4g}  {}".format(*rows[n], width=width).rstrip()) for n in order),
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
