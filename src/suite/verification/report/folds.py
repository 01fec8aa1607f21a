"""LFW View 2 as it is published: the mean over its ten test folds, and the standard error of that mean."""

import math
import statistics
from dataclasses import replace

from suite.core.report.grid import Table
from suite.core.report.groups import Group, distinguish, split_by
from suite.verification.report.layout import LABELED, METHOD_TITLES, data_title, labeled_of

TEST_FOLD = "data.test_fold"
FOLDS = 10


def fold_table(groups: list[Group]) -> Table:
    """`groups` all have a test fold."""
    unfolded = [replace(g, settings={k: v for k, v in g.settings.items() if k != TEST_FOLD}) for g in groups]
    runs = list(
        split_by(unfolded, lambda group: (str(group.settings), group.fingerprint, group.method_source)).values()
    )
    rows = []
    for method, own in split_by(runs, lambda folds: str(folds[0].settings["method.name"])).items():
        for folds, label in zip(own, distinguish([folds[0] for folds in own], [LABELED]), strict=True):
            outside = folds[0].fact("outside_data")
            title = f"{METHOD_TITLES.get(method, method)} {label}".strip() + f", outside data: {outside}" * bool(
                outside
            )
            rows.append([title, str(labeled_of(folds[0])), _cell(folds, "test/accuracy"), _cell(folds, "test/auc")])
    title = f"{data_title(groups[0])}: mean ± standard error over the test folds (%)"
    return Table("view2", title, ["Method", "Labelled pairs", "Accuracy", "AUC"], rows)


def _cell(folds: list[Group], metric: str) -> str:
    values = [100 * mean for fold in folds if (mean := fold.mean(metric)) is not None]
    if len(values) < FOLDS:
        return f"{len(values)} of {FOLDS} folds" + (f", so far {statistics.fmean(values):.2f}" if values else "")
    return f"{statistics.fmean(values):.2f} ± {statistics.stdev(values) / math.sqrt(FOLDS):.2f}"
