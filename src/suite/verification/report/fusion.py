"""The tables that only `fusion` has: its views one by one, and its ablation."""

from functools import partial
from statistics import fmean

from suite.core.report.grid import Table
from suite.core.report.groups import MISSING, Group, split_by
from suite.verification.report.figures import ACCURACY
from suite.verification.report.layout import (
    FUSION,
    LABELED,
    Block,
    column_title,
    data_title,
    users_folder,
    value_order,
)

WITHOUT = "method.without"
ABLATION_NOTE = (
    "Without fisher, its views are gone but its vectors still feed the graph. Without adapted, self-training goes too. "
    "Without weights, all views count the same."
)


def view_tables(block: Block) -> list[Table]:
    note = "Each view has its own threshold. In brackets: its mean weight in the whole."
    columns, tables = block.columns, []
    for number, row in enumerate(row for row in block.rows if row.method == FUSION):
        metrics = [name for group in row.cells.values() for record in group.finished for name in record.metrics]
        views = [name.removeprefix("test/").removesuffix("_accuracy") for name in metrics if name.endswith("_accuracy")]
        rows = [
            [view, *(row.cell(c, partial(_view_cell, view)) for c in columns)]
            for view in sorted(set(views) - {"oracle"})
        ]
        rows.append(["Together", *(row.cell(c, lambda group: group.cell(ACCURACY)) for c in columns)])
        name, title = f"views_{block.data}_{block.budget}_{number}", block.caption(f"{row.title}, test accuracy (%)")
        tables += [Table(name, title, ["View", *map(column_title, columns)], rows, [note])] * bool(views)
    return tables


def _view_cell(view: str, group: Group) -> str:
    weights = [record.facts.get("views", {}).get(view, 0) for record in group.finished]
    return group.cell(f"test/{view}_accuracy") + (f" [{fmean(weights):.2f}]" if weights else "")


def ablation_tables(groups: list[Group]) -> list[Table]:
    """From validation runs. Each difference is a mean over the folds and seeds that both variants have."""
    tables = []
    ours = [group for group in groups if group.settings["method.name"] == FUSION]
    tasks = split_by(ours, lambda group: (group.settings["data.name"], group.settings["budget"], users_folder(group)))
    for (data, budget, _), members in tasks.items():
        variants = split_by(members, lambda group: group.settings.get(WITHOUT))
        if None not in variants or len(variants) == 1:
            continue
        columns = sorted({group.settings[LABELED] for group in members}, key=value_order)
        rows = [
            [
                f"without {without}" if without else "Whole",
                *(
                    _difference(variants[without], variants[None] if without else None, labeled, metric)
                    for labeled in columns
                    for metric in ("val/accuracy", "val/auc")
                ),
            ]
            for without in sorted(variants, key=lambda name: name or "")
        ]
        header = ["Fusion", *(f"{column_title(c)}, {metric}" for c in columns for metric in ("accuracy", "AUC"))]
        title = f"{data_title(members[0])}: validation pairs (%), and the change without each part (number of runs)"
        tables.append(Table(f"fusion_ablation_{data}_{budget}", title, header, rows, [ABLATION_NOTE]))
    return tables


def _difference(variant: list[Group], whole: list[Group] | None, labeled: int | str, metric: str) -> str:
    def by_run(groups: list[Group]) -> dict[str, float]:
        return {
            str([seed, group.fingerprint, group.method_source, {**group.settings, WITHOUT: None}]): value
            for group in groups
            if group.settings[LABELED] == labeled
            for seed, value in group.values(metric).items()
        }

    own = by_run(variant)
    reference = dict.fromkeys(own, 0.0) if whole is None else by_run(whole)
    changes = [value - reference[run] for run, value in own.items() if run in reference]
    return f"{100 * fmean(changes):{'+' * bool(whole)}.2f} ({len(changes)})" if changes else MISSING
