"""The tables of this family's report."""

from collections.abc import Sequence

import numpy as np

from suite.core.report.grid import Strong, Table
from suite.core.report.groups import Group, differing_keys, split_by
from suite.core.report.paired import paired_difference
from suite.weak.report.series import (
    SORTING,
    Series,
    kind,
    labels,
    metric_key,
    pooled,
    quartiles,
    rank,
    sorting,
    sorting_text,
)

# Table I of the report: the share of the signal that is sorted -> Pearson's r between x1 and z.
PUBLISHED_CORRELATIONS = {
    0.0: -0.011,
    0.1: 0.101,
    0.2: 0.197,
    0.3: 0.290,
    0.4: 0.398,
    0.5: 0.497,
    0.6: 0.608,
    0.7: 0.712,
    0.8: 0.796,
    0.9: 0.898,
}
# The AUC that an adversary's default beta may cost where there is no correlation to remove.
AFFORDABLE_AUC = 0.002
# A figure of merit -> its column's title and number format.
COLUMNS = {
    "accuracy": ("Accuracy", ".4f"),
    "rejection": ("Rejection", ".0f"),
    "significance_improvement": ("Best eS/sqrt(eB)", ".1f"),
    "sculpting": ("Sculpting", ".3f"),
    "sculpting_loose": ("Loose sculpting", ".3f"),
}


def summary_table(groups: Sequence[Group]) -> Table:
    """Narrow enough for a terminal."""
    rows = [
        [*start, median_cell(group, "auc", ".4f"), _mean(group, "auc")]
        + [median_cell(group, name, COLUMNS[name][1]) for name in ("sculpting_loose", "accuracy")]
        for start, group in _row_starts(groups)
    ]
    header = ["Method", "Data", "Seeds", "Networks", "Median AUC", "Mean ± deviation", "Sculpting", "Accuracy"]
    return Table(
        "weak_auc", "AUC, and median loose sculpting and accuracy, over the replicas of all seeds", header, rows
    )


def merit_table(groups: Sequence[Group]) -> Table:
    rows = [
        [*start, *(median_cell(group, name, form) for name, (_, form) in COLUMNS.items())]
        for start, group in _row_starts(groups)
    ]
    header = ["Method", "Data", "Seeds", "Networks", *(title for title, _ in COLUMNS.values())]
    note = (
        "Rejection is 1/eB at 50% signal efficiency. Sculpting is the Jensen-Shannon divergence in z, in bits, between "
        "the background that passes and fails that cut; where only a few events pass, both are mostly noise. Loose "
        "sculpting cuts at the top tenth of the background."
    )
    return Table("weak_merit", "Figures of merit, as medians over the replicas of all seeds", header, rows, [note])


def difference_table(groups: Sequence[Group]) -> Table:
    starts = _row_starts(groups)
    controls = [(start[0], group) for start, group in starts if kind(group) == "wsc"]
    rows = []
    for (label, data, *_), group in starts:
        found = [
            # Of several WSCs, the most alike, and then the hardest to beat.
            (len(differing_keys([group, control])), difference.mean, name, difference.cell(scale=1, digits=5))
            for name, control in controls
            if kind(group) != "wsc" and (difference := paired_difference(group, control, metric_key(group, "auc")))
        ]
        if found:
            rows.append([label, data, *min(found)[2:]])
    title = "AUC minus that of WSC, from each seed's median over replicas"
    return Table("weak_differences", title, ["Method", "Data", "Against", "Difference"], rows)


def correlation_table(groups: Sequence[Group], name: str, with_background: bool) -> Table:
    rows = []
    for (signal, background), members in sorted(split_by(groups, sorting).items()):
        # Runs of one seed share their data, and count once.
        facts = list({r.settings["seed"]: r.facts for group in members for r in group.finished}.values())
        published = PUBLISHED_CORRELATIONS.get(signal)
        row = [sorting_text(signal, background), str(len(facts)), _correlation(facts, "signal")]
        row.append("" if published is None else f"{published:.3f}")
        rows.append(row + [_correlation(facts, "background")] * with_background)
    header = ["Data", "Seeds", "Signal r", "The report's"] + ["Background r"] * with_background
    return Table(
        name, "Table I: Pearson's r between x1 and z in the training events, as a mean over seeds", header, rows
    )


def beta_cost_table(lines: Sequence[Series]) -> Table:
    """`lines` are uncorrelated tuning runs along beta, each from beta 0."""
    rows: list[list[str]] = []
    for line in lines:
        # The mean, because a median would hide that an adversary wrecks some of the replicas.
        costs = [pooled(line.groups[0], "auc").mean() - pooled(group, "auc").mean() for group in line.groups]
        chosen = max(index for index, cost in enumerate(costs) if cost < AFFORDABLE_AUC)
        for index, (group, cost) in enumerate(zip(line.groups, costs, strict=True)):
            row = [line.label, f"{group.settings['method.beta']:g}", _mean(group, "auc"), f"{cost:.4f}"]
            rows.append([*map(Strong, [*row, "default"])] if index == chosen else [*row, ""])
    title = f"The largest beta that costs under {AFFORDABLE_AUC} of the mean AUC on uncorrelated tuning sets"
    return Table("weak_beta_cost", title, ["Method", "Beta", "Mean AUC ± deviation", "Cost", "Choice"], rows)


def _row_starts(groups: Sequence[Group]) -> list[tuple[list[str], Group]]:
    def order(group: Group) -> tuple:
        numbers = [value for value in group.settings.values() if isinstance(value, int | float)]
        return sorting(group)[::-1], rank(group), numbers

    ordered = sorted(groups, key=order)
    return [
        ([label, sorting_text(*sorting(group)), str(len(group.finished)), networks_cell(group)], group)
        for label, group in zip(labels(ordered, SORTING), ordered, strict=True)
    ]


def networks_cell(group: Group) -> str:
    absent = split_by((record for record in group.records if record.status != "finished"), lambda record: record.status)
    counts = [str(sum(record.settings["replicas"] for record in group.finished))]
    return ", ".join(counts + [f"{len(records)} {status}" for status, records in absent.items()])


def median_cell(group: Group, name: str, form: str) -> str:
    if not len(pooled(group, name)):
        return group.cell(metric_key(group, name))
    is_bound = name == "rejection" and quartiles(group, "background_passing")[1] < 1
    noise = f" (noise {quartiles(group, f'{name}_noise')[1]:{form}})" if len(pooled(group, f"{name}_noise")) else ""
    return "at least " * bool(is_bound) + format(quartiles(group, name)[1], form) + noise


def _mean(group: Group, name: str) -> str:
    values = pooled(group, name)
    return f"{values.mean():.4f} ± {values.std(ddof=1):.4f}" if len(values) > 1 else median_cell(group, name, ".4f")


def _correlation(facts: Sequence[dict], of: str) -> str:
    values = [value for seed in facts if (value := seed.get(f"{of}_correlation")) is not None]
    return f"{np.mean(values):.3f}" if values else ""
