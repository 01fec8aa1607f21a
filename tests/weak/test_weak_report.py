"""The report, on the committed studies and on runs that went wrong."""

import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from suite.core.report.results import load_records
from suite.core.report.table import Strong
from suite.weak.report import sections

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
STUDIES = ["correlation", "background", "beta", "order", "table1", "whole-bins", "beta-tuning"]


@cache
def committed(study):
    return load_records([EXPERIMENTS / f"weak-{study}" / "results.csv"])


def tables(found):
    return {table.name: table for section in found for table in section.tables}


def figures(found):
    return {name: figure for section in found for name, figure in section.figures.items()}


def test_the_correlation_study_gives_the_reports_seven_figures_with_medians_and_quartiles():
    records = committed("correlation")
    drawn = figures(sections(records))
    assert [name.split("_")[0] for name in sorted(drawn)] == [f"fig{number}" for number in range(1, 8)] + ["roc"]
    assert len(drawn["fig3_wsc_training"].axes[0].lines) == 30

    wsc = sorted(
        (r for r in records if r.settings["method.name"] == "wsc"), key=lambda r: r.facts["signal_correlation"]
    )
    points, _, (bars,) = next(c for c in drawn["fig6_auc"].axes[0].containers if c.get_label() == "WSC")
    assert list(points.get_xdata()) == [record.facts["signal_correlation"] for record in wsc]
    assert list(points.get_ydata()) == pytest.approx([record.metrics["test/auc"] for record in wsc], abs=1e-6)
    assert bars.get_segments()[-1][:, 1] == pytest.approx(np.quantile(wsc[-1].replicas["test/auc"], [0.25, 0.75]))


def test_all_studies_together_give_every_committed_figure_and_keep_budgets_apart():
    found = sections([record for study in STUDIES for record in committed(study)])
    assert set(figures(found)) == {path.stem for path in EXPERIMENTS.glob("weak-*/figures/*.png")}
    assert len({section.title for section in found}) == len(found)
    assert sum(section.title.startswith("Weak supervision") for section in found) == 3


def test_each_default_beta_is_the_one_that_its_tuning_chose(configure):
    rows = tables(sections(committed("beta-tuning")))["weak_beta_cost"].rows
    chosen = [float(row[1]) for row in rows if isinstance(row[1], Strong)]
    assert chosen == [configure(f"experiment=toy_{m}_wsc")["method"]["beta"] for m in ("adversarial", "conditional")]


def test_failed_runs_and_missing_figures_are_named(train):
    _, tiny = train("experiment=toy_wsc", "data.events=20", "replicas=1", "trainer.max_epochs=1")
    failed = replace(tiny, status="failed", metrics={}, replicas={}, curves={}, facts={}, unavailable={})
    other_seed, other_method = (
        replace(failed, settings=tiny.settings | s) for s in ({"seed": 1}, {"method.name": "x"})
    )
    wsc, unknown = tables(sections([tiny, other_seed, other_method]))["weak_merit"].rows
    assert wsc[2] == "1, 1 failed" and "not enough data" in wsc[-1]
    assert unknown[:4] == ["x", "uncorrelated", "0, 1 failed", "failed"]


def test_the_report_and_the_dashboard_need_no_pytorch():
    code = "import sys, suite.weak.report, suite.weak.dashboard; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
