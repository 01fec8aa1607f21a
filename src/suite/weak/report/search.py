"""Searches: each one's largest excess, its pseudo-experiments, and how often many of them find something."""

import json
import statistics
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import new_figure
from suite.core.report.grid import Table
from suite.core.report.groups import Group, distinguish, split_by
from suite.core.report.section import Section
from suite.core.runs.record import Record
from suite.weak.search.conclusion import LEAST_CHECKED_P, p_text
from suite.weak.search.figures import percent, search_figures, z_text
from suite.weak.spectrum.drawing import legend_above

GLOBAL_P, GLOBAL_SIGMA, PSEUDO = "search/global_p", "search/global_sigma", "method.pseudo_experiment"
MOST_DRAWN, MOST_PRINTED, FEWEST_FOR_A_CURVE = 4, 12, 20


def is_search(record: Record) -> bool:
    return "method.widths" in record.settings


def search_sections(records: Sequence[Record]) -> list[Section]:
    # A part of a sweep over windows concludes nothing.
    whole = [record for record in records if "search/position" in record.metrics]
    whole.sort(key=lambda record: (_setup(record, ["seed"]), record.settings["seed"]))
    searches = [record for record in whole if record.settings.get(PSEUDO) is None]
    shuffled = [record for record in whole if record.settings.get(PSEUDO) is not None]
    setups = split_by(searches, lambda record: _setup(record, ["seed"]))
    sections = []
    if shuffled or len(setups) < len(searches):
        rows = dict(zip(_names([runs[0] for runs in setups.values()], ["seed"]), setups.values(), strict=True))
        rows |= {"All searches": searches} if len(setups) > 1 else {}
        rows |= {"Pseudo-experiments": shuffled} if shuffled else {}
        curves = {"Searches": searches, "Pseudo-experiments": shuffled}
        curves = {name: runs for name, runs in curves.items() if len(_values(runs, GLOBAL_P)) >= FEWEST_FOR_A_CURVE}
        figures = {"search_rates": _rate_figure(curves)} if curves else {}
        sections.append(Section("How often a search finds an excess", "", [_rates(rows)], figures))
    if searches:
        names = _names(searches)
        sections.append(Section("Searches", "", [_results(searches, names, shuffled)], {}, len(names) <= MOST_PRINTED))
        drawn = list(zip(searches, names, strict=True))
        if len(drawn) > MOST_DRAWN:
            # The median one and the most significant. Every run's folder holds its own figures.
            drawn.sort(key=lambda search: search[0].metrics.get(GLOBAL_SIGMA, -np.inf))
            drawn = [drawn[len(drawn) // 2], drawn[-1]]
        sections += [_drawn(record, name) for record, name in drawn]
    return sections


def _setup(record: Record, apart_from: Collection[str]) -> str:
    return json.dumps({key: value for key, value in record.settings.items() if key not in apart_from}, sort_keys=True)


def _names(records: Sequence[Record], hidden: Collection[str] = ()) -> list[str]:
    """What sets each apart. The data's hash is added only where no setting does."""
    alike = len({_setup(record, hidden) for record in records}) < len(records)
    words = distinguish(
        [Group(r.settings, r.fingerprint if alike else "", r.method_source, []) for r in records], hidden
    )
    return [text or str(record.facts["data"]) for record, text in zip(records, words, strict=True)]


def _values(records: Sequence[Record], metric: str) -> list[float]:
    return [record.metrics[metric] for record in records if metric in record.metrics]


def _results(searches: Sequence[Record], names: Sequence[str], shuffled: Sequence[Record]) -> Table:
    companions = split_by(shuffled, lambda record: (_setup(record, [PSEUDO]), record.fingerprint))
    rows = []
    for record, name in zip(searches, names, strict=True):
        metrics, largest = record.metrics, record.facts["largest"]
        width = largest["high"] - largest["low"]
        row = [
            name,
            z_text(metrics["search/position"], width=width),
            z_text(largest["low"], largest["high"], width=width),
            percent(largest["cut"]),
            f"{metrics['search/observed']:.6g}",
            f"{metrics['search/expected']:.4g} ± {largest['expected_error']:.3g}",
        ]
        if GLOBAL_P not in metrics:
            rows.append([*row, "none", f"none: {record.unavailable[GLOBAL_P]}", ""])
            continue
        others = _values(companions.get((_setup(record, [PSEUDO]), record.fingerprint), []), GLOBAL_P)
        reached = f"{sum(other <= metrics[GLOBAL_P] for other in others)} of {len(others)}" if others else ""
        mark = " †" * bool(record.facts["extrapolated"])
        rows.append([*row, f"{metrics['search/local_p']:.2g}", p_text(metrics[GLOBAL_SIGMA]) + mark, reached])
    header = ["Search", "Position", "Window", "Cut keeps", "Observed", "Expected", "Local p", "Global p"]
    header += ["Pseudo-experiments as extreme"] * bool(shuffled)
    notes = [
        "A local p-value also weighs the tighter cuts and each sideband, so these counts alone do not give it.",
        "A global p-value allows for the windows and cuts of its own search, and not for other seeds or settings.",
    ]
    if any(record.facts["extrapolated"] for record in searches):
        notes.append(f"† Below {LEAST_CHECKED_P}, a p-value is extrapolated by an asymptotic formula.")
    return Table("searches", "The largest excess of each search", header, [row[: len(header)] for row in rows], notes)


def _rates(setups: dict[str, list[Record]]) -> Table:
    rows = []
    for name, records in setups.items():
        values, sigmas = _values(records, GLOBAL_P), _values(records, GLOBAL_SIGMA)
        counts = [sum(p < level for p in values) for level in (0.05, 0.003)]
        counts += [sum(sigma >= level for sigma in sigmas) for level in (3, 5)]
        median = f"{max(0, statistics.median(sigmas)):.1f}" if sigmas else ""
        rows.append([name, *map(str, [len(records), len(values), *counts]), median])
    header = ["Setup", "Runs", "With a p-value", "p < 0.05", "p < 0.003", "3 sigma", "5 sigma", "Median sigma"]
    return Table("search_rates", "Runs that reach each global significance", header, rows)


def _rate_figure(curves: dict[str, list[Record]]) -> Figure:
    figure, (axes,) = new_figure(size=(5.0, 4.0))
    for name, records in curves.items():
        values = np.sort(_values(records, GLOBAL_P))
        axes.step(values, np.arange(1, len(values) + 1) / len(values), where="post", label=f"{name} ({len(values)})")
    axes.plot([1e-3, 1], [1e-3, 1], "k--", lw=1, label="Exact p-values, without a signal")
    axes.set(xscale="log", yscale="log", xlim=(1e-3, 1), ylim=(1e-3, 1.1))
    axes.set(xlabel="Global p-value", ylabel="Share of runs with this p-value or less")
    legend_above(axes)
    return figure


def _drawn(record: Record, name: str) -> Section:
    figures = search_figures(record.curves, record.facts, GLOBAL_P in record.metrics)
    named = {f"{key}_{name}": figure for key, figure in figures.items()}
    return Section(f"Search ({name})", str(record.facts["verdict"]), [], named, in_terminal=False)
