"""The report's sections for event tables, whose runs may have no truth, and whose fractions may be off on purpose."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from suite.core.report.grid import Table
from suite.core.report.groups import Group
from suite.core.report.section import Section
from suite.weak.report import figures as draw
from suite.weak.report.series import Series, kind, labels, pooled, quartiles, rank, series_along
from suite.weak.report.toy_tables import median_cell, networks_cell

NOISE, SCALE = FRACTION_ERRORS = ("data.fraction_noise", "data.fraction_scale")
ERROR_AXES = {NOISE: "Relative error of each bin's fraction", SCALE: "Factor on all fractions"}
# A metric -> its column's title and number format.
WITH_TRUTH = {
    "auc": ("Median AUC", ".4f"),
    "sculpting_loose": ("Sculpting", ".3f"),
    "significance_improvement": ("Best eS/sqrt(eB)", ".2f"),
}
WITHOUT_TRUTH = {"implied_auc": ("Implied AUC", ".3f"), "sideband_sculpting": ("Sideband sculpting", ".3f")}
SCULPTING = "Sculpting is the divergence in z, in bits, between the background's top tenth of scores and the rest."
GAP = "Gap closed is the share of the way from WSC's AUC to FSC's, on the same features: raw, or decorrelated."


def is_event_table(group: Group) -> bool:
    return "data.z" in group.settings


def event_sections(groups: Sequence[Group]) -> list[Section]:
    groups = sorted(groups, key=rank)
    named = dict(zip(labels(groups, ()), groups, strict=True))
    scored = {label: group for label, group in named.items() if len(pooled(group, "auc"))}
    found = [Section("Weak supervision", "", [_truth_table(scored)])] if scored else []
    found.append(Section("Checks without truth", "", [_checks_table(named)], in_terminal=not scored))
    if groups[0].settings.get("data.tuning"):
        return found
    for key, xlabel in ERROR_AXES.items():
        if lines := series_along(scored.values(), key):
            figure = draw.trend_figure({"": lines}, ["auc", "sculpting_loose"], partial(_setting, key), xlabel=xlabel)
            found.append(Section(xlabel, draw.BARS + ".", [], {key.removeprefix("data."): figure}, in_terminal=False))
    exact = [
        group for group in scored.values() if (group.settings.get(NOISE, 0), group.settings.get(SCALE, 1)) == (0, 1)
    ]
    if lines := series_along(exact, fewest=1):
        by_features = {
            title: _on_features(lines, treated) for title, treated in (("raw", False), ("decorrelated", True))
        }
        panels = {f"{title} features": chosen for title, chosen in by_features.items() if chosen}
        figures = {"roc": draw.roc_figure(panels, improvement=True)}
        # Groups have no z, and so no spectrum.
        figures |= {} if groups[0].fact("groups") else {"spectra": draw.spectra_figure(lines)}
        found.append(Section("ROC curves and spectra", "Those of the first seed.", [], figures, in_terminal=False))
    return found


def _setting(key: str, group: Group) -> float:
    return group.settings[key]


def _is_decorrelated(group: Group) -> bool:
    return bool(group.fact("decorrelated"))


def _on_features(lines: Sequence[Series], decorrelated: bool) -> list[Series]:
    return [line for line in lines if _is_decorrelated(line.groups[0]) == decorrelated]


def _truth_table(named: dict[str, Group]) -> Table:
    rows = [
        [
            label,
            str(len(group.finished)),
            networks_cell(group),
            *(median_cell(group, name, form) for name, (_, form) in WITH_TRUTH.items()),
            _gap_closed(group, list(named.values())),
        ]
        for label, group in named.items()
    ]
    header = ["Method", "Seeds", "Networks", *(title for title, _ in WITH_TRUTH.values()), "Gap closed"]
    return Table("weak_auc", "Medians over the replicas of all seeds", header, rows, [SCULPTING, GAP])


def _checks_table(named: dict[str, Group]) -> Table:
    def count(group: Group, fact: str) -> str:
        if not group.finished:
            return group.cell(fact)
        checked = [found for record in group.finished if (found := record.facts.get(fact)) is not None]
        return f"{sum(map(bool, checked))} of {len(checked)}" if checked else "not measured"

    rows = [
        [
            label,
            networks_cell(group),
            *(median_cell(group, name, form) for name, (_, form) in WITHOUT_TRUTH.items()),
            count(group, "sculpted"),
            count(group, "false_peak_risk"),
            ", ".join(group.fact("z_carriers", {})),
        ]
        for label, group in named.items()
    ]
    header = [
        "Method",
        "Networks",
        *(title for title, _ in WITHOUT_TRUTH.values()),
        "Sculpted",
        "False peak",
        "Carry z",
    ]
    return Table("weak_checks", "What the events and their fractions show", header, rows)


def _gap_closed(group: Group, groups: Sequence[Group]) -> str:
    def alike(other: Group) -> bool:
        same_fractions = all(other.settings.get(key) == group.settings.get(key) for key in FRACTION_ERRORS)
        return same_fractions and _is_decorrelated(other) == _is_decorrelated(group)

    def best(method: str) -> float:
        kinds = (method, f"decorrelated_{method}")
        return max(
            (quartiles(other, "auc")[1] for other in groups if kind(other) in kinds and alike(other)), default=np.nan
        )

    wsc, fsc = best("wsc"), best("fsc")
    return f"{(quartiles(group, 'auc')[1] - wsc) / (fsc - wsc):.0%}" if fsc > wsc else ""
