"""The committed results were stored by released versions, and must go on giving the committed text."""

from pathlib import Path

import pytest

from suite import report
from suite.core.report import output

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.mark.parametrize("study", ["table1", "metric_learning", "vervat_ablation", "weak-correlation"])
def test_committed_results_give_the_committed_report(monkeypatch, tmp_path, study):
    monkeypatch.setattr(output, "_save", lambda figure, png: png.parent.mkdir(exist_ok=True) or png.touch())
    report.main([str(EXPERIMENTS / study / "results.csv"), "-o", str(tmp_path)])
    assert (tmp_path / "report.md").read_text() == (EXPERIMENTS / study / "report.md").read_text()
