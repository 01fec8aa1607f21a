"""The verification family's part of a report."""

from dataclasses import replace
from statistics import fmean

from suite.core.report import paired
from suite.core.report.grid import Table
from suite.core.report.groups import LEGEND, MISSING, NOT_ASKED, Group, distinguish, group_over_seeds, split_by
from suite.core.report.section import Section
from suite.core.runs.record import Record
from suite.verification.report import published
from suite.verification.report.ablation import ablation_section, find_ablations
from suite.verification.report.figures import ACCURACY, accuracy_figure
from suite.verification.report.folds import TEST_FOLD, fold_table
from suite.verification.report.fusion import ablation_tables, view_tables
from suite.verification.report.layout import (
    CONTROL,
    FUSION,
    LABELED,
    METHOD_TITLES,
    PAIRING_MARK,
    STAND_IN,
    Block,
    Row,
    blocks_of,
    caveats,
    column_title,
    data_title,
    labeled_of,
    listed_first,
    users_folder,
    value_order,
)
from suite.verification.report.published import Labeled

MISPRINT_MARK = "‡"
CALIBRATION = "test/calibration_error"
FORGERY_METRICS = {"test/forgery_far": "Forgeries accepted", "test/forgery_eer": "EER", "test/forgery_auc": "AUC"}


def sections(records: list[Record]) -> list[Section]:
    by_side = split_by(group_over_seeds(records), lambda group: group.settings.get("data.fold") is None)
    by_view = split_by(by_side.get(True, []), lambda group: TEST_FOLD in group.settings)
    by_budget = split_by(by_view.get(False, []), lambda group: str(group.settings["budget"]))
    blocks = [block for budget in sorted(by_budget) for block in blocks_of(by_budget[budget])]
    ablations = [find_ablations(block) for block in blocks]
    # Table I's layout would only repeat a study that is one ablation and nothing else.
    compared = [block for block, own in zip(blocks, ablations, strict=True) if not any(a.is_whole_block for a in own)]
    budgets = split_by(compared, lambda block: block.budget)
    differences = [table for block in compared if (table := _differences(block)).rows]
    forgeries = [table for block in blocks if (table := _forgeries(block)).rows]
    found = [
        *(_accuracy_section(budget, members) for budget, members in budgets.items()),
        Section("LFW View 2", tables=[fold_table(by_view[True])] if True in by_view else []),
        # With several data sets, these would push the main table off the screen.
        Section("Against the control", paired.LEGEND, differences, in_terminal=len(blocks) == 1),
        ablation_section([ablation for own in ablations for ablation in own]),
        Section("Fusion's views", LEGEND, [t for b in blocks for t in view_tables(b)], in_terminal=False),
        Section("Fusion's ablation", tables=ablation_tables(by_side.get(False, []))),
        Section(
            "Skilled forgeries",
            f"{LEGEND} The threshold is the one that was set against other writers.",
            forgeries,
            in_terminal=False,
        ),
        Section("Ranking and threshold", LEGEND, [t for b in blocks for t in _ranking(b)], in_terminal=False),
        Section("Validation runs", f"{LEGEND} Folds are shown apart.", _validation(by_side.get(False, []))),
    ]
    return [section for section in found if section.tables]


def _accuracy_section(budget: str, blocks: list[Block]) -> Section:
    drawn = [block for block in blocks if any(group.values(ACCURACY) for group in block.groups)]
    figures = {f"accuracy_{budget}": accuracy_figure(drawn)} if drawn else {}
    return Section(f"Verification accuracy, {budget} budget", LEGEND, list(map(_accuracy_table, blocks)), figures)


def _accuracy_table(block: Block) -> Table:
    paper, order = block.paper_data or "", listed_first(METHOD_TITLES)
    shown = sorted(block.rows + block.absent, key=lambda row: order(row.method))
    columns = replace(block, rows=shown).columns
    quoted = {c for row in shown for c in columns if published.published(paper, row.method, c)}
    source = " [SONOF]" if block.data == STAND_IN else " [paper]"
    header = ["Method", *(column_title(c) + source * (c in quoted) for c in columns)]
    rows = [[row.title, *(_accuracy_cell(paper, row, c) for c in columns)] for row in shown]
    notes = []
    if quoted and block.data == STAND_IN:
        notes.append("In brackets: the paper's figures for SONOF, a different data set. They are not comparable.")
    elif quoted:
        notes.append("In brackets: the figures of the VerVAT paper's Table I.")
    if paper:
        notes.append("Tuning on validation data used labels beyond each column's budget, as in the paper.")
    holding_out = [group for group in block.groups if group.settings["method.name"] != FUSION]
    if held_out := max((int(group.fact("held_out_pairs") or 0) for group in holding_out), default=0):
        notes.append(
            f"Where unlabelled pairs cannot set the threshold, up to {held_out} labelled ones are kept for it."
            + " Fusion needs none." * (len(holding_out) < len(block.groups))
        )
    if any(row.uses_pairing for row in block.rows):
        notes.append(f"{PAIRING_MARK} Learns from which unlabelled images were paired, and not only from the images.")
    if any(MISPRINT_MARK in cell for row in rows for cell in row[1:]):
        notes.append(
            f"{MISPRINT_MARK} As published. It looks like a misprint: the figures beside it are 70.1 and 78.3."
        )
    if any(group.fact("cross_validated") for group in block.groups):
        notes.append("With so few labels, the test pairs are those of a grouped cross-validation.")
    if (trivial := max(map(_trivial_accuracy, block.groups))) > 0.6:
        notes.append(
            f"The test pairs are unbalanced: one answer for all of them would score up to {100 * trivial:.1f}."
        )
    title = block.caption("test accuracy (%)")
    return Table(f"accuracy_{block.data}_{block.budget}", title, header, rows, notes + caveats(block))


def _trivial_accuracy(group: Group) -> float:
    if (positives := group.fact("evaluation_positives")) is None:
        return 0.5
    return 0.5 + abs(positives / group.fact("evaluation_pairs") - 0.5)


def _accuracy_cell(paper: str, row: Row, labeled: Labeled) -> str:
    ours = row.cell(labeled, lambda group: group.cell(ACCURACY))
    if (theirs := published.published(paper, row.method, labeled)) is None:
        return ours
    return f"{ours} [{theirs}{MISPRINT_MARK * ((paper, row.method, labeled) == published.SUSPECTED_MISPRINT)}]"


def _differences(block: Block) -> Table:
    controls, columns = [row for row in block.rows if row.method == CONTROL], block.columns
    rows = []
    for row in (row for row in block.rows if row.method != CONTROL):
        for control in controls:
            found = {
                labeled: difference.cell()
                for labeled, group in row.cells.items()
                if labeled in control.cells
                and (difference := paired.paired_difference(group, control.cells[labeled], ACCURACY))
            }
            if found:
                title = row.title + f" minus control {control.variant}" * (len(controls) > 1)
                gaps = dict.fromkeys(row.columns & control.columns, MISSING)
                rows.append([title, *((gaps | found).get(labeled, NOT_ASKED) for labeled in columns)])
    title = block.caption("test accuracy minus the Siamese control's (points)")
    return Table(f"differences_{block.data}_{block.budget}", title, ["Method", *map(column_title, columns)], rows)


def _forgeries(block: Block) -> Table:
    tested = any(group.values("test/forgery_far") for group in block.groups)
    rows = [
        [row.title, str(labeled), *map(row.cells[labeled].cell, FORGERY_METRICS)]
        for row in block.rows * tested
        for labeled in sorted(row.cells, key=value_order)
    ]
    header = ["Method", "Labelled pairs", *FORGERY_METRICS.values()]
    return Table(f"forgeries_{block.data}_{block.budget}", block.caption("skilled forgeries (%)"), header, rows)


def _ranking(block: Block) -> list[Table]:
    note = "A diagnostic, and not a result: the mean gain from a threshold fitted on the test pairs themselves."
    measured = [row for row in block.rows if any(group.values(CALIBRATION) for group in row.cells.values())]
    errors = replace(block, rows=measured).table("calibration", "calibration error (%)", lambda g: g.cell(CALIBRATION))
    return [
        block.table("auc", "test AUC (%)", lambda group: group.cell("test/auc")),
        *[errors] * bool(measured),
        block.table("threshold_cost", "accuracy lost to the threshold (points)", _threshold_cost, note),
    ]


def _threshold_cost(group: Group) -> str:
    reached, best = group.values(ACCURACY), group.values("test/oracle_accuracy")
    # Accuracy is kept in single precision, so it can be a hair above the best possible.
    costs = [max(best[seed] - reached[seed], 0) for seed in reached if seed in best]
    return f"{100 * fmean(costs):.1f}" if costs else group.cell("test/oracle_accuracy")


def _validation(groups: list[Group]) -> list[Table]:
    shown = ["method.name", LABELED, "data.fold", "budget"]
    tables = []
    for (data, _), members in split_by(groups, lambda g: (g.settings["data.name"], users_folder(g))).items():
        rows = []
        for method, runs in split_by(members, lambda group: group.settings["method.name"]).items():
            for group, label in zip(runs, distinguish(runs, shown), strict=True):
                facts = [labeled_of(group), group.settings["data.fold"], group.settings["budget"]]
                scores = [group.cell("val/accuracy"), group.cell("val/auc")]
                label += " (outside data)" * bool(group.fact("outside_data"))
                rows.append([f"{method} {label.replace('method.', '')}".strip(), *map(str, facts), *scores])
        header = ["Method", "Labelled pairs", "Fold", "Budget", "Accuracy", "AUC"]
        tables.append(Table(f"validation_{data}", f"{data_title(members[0])}: validation pairs (%)", header, rows))
    return tables
