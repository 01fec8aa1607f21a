"""What the study targets would run."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from suite.core.cli.composition import packaged

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not on PATH")


def make(*words):
    # An empty MAKEFLAGS keeps the variables of a surrounding `make test` out.
    line = ["env", "MAKEFLAGS=", "BUDGET=quick", "RUNS=runs", "make", "--old-file=.venv/installed", *words]
    return subprocess.run(line, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)


def sweeps(*words):
    return [set(line.split()) for line in re.findall(r"-m suite\.run ([^&;]*)", make("--dry-run", *words).stdout)]


def test_help_describes_every_study():
    described = re.findall(r"^  (\S+) +\S", make("help").stdout, re.MULTILINE)
    assert {*packaged("study"), "metric_learning", "ablation", "study", "test"} <= set(described)


@pytest.mark.parametrize(
    ("target", "study", "last"),
    [
        ("view2", "view2", {"budget=quick"}),
        ("weak-whole-bins", "weak-whole-bins", {"budget=paper"}),
        ("metric_learning", "metric_learning", {"--config-dir", "benchmarks/metric_learning"}),
        ("ablation", "vervat_ablation", {"method.alpha=0"}),
        ("fusion_ablation", "fusion_ablation", {"data.fold=0,1,2,3,4"}),
    ],
)
def test_a_studys_name_is_a_target(target, study, last):
    found = sweeps(target, "ARGS=seed=7")
    assert found == sweeps("study", f"NAME={study}", "ARGS=seed=7")
    assert len(found) == 1 + ("ablation" in target) and last <= found[-1]
    assert all({f"study={study}", f"paths.runs=runs/{study}", "seed=7"} <= sweep for sweep in found)


def test_a_study_of_ones_own_needs_only_its_file(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "margins.yaml").write_text("# @package _global_\n")
    assert "No study 'margins'" in make("--dry-run", "study", "NAME=margins").stderr
    (sweep,) = sweeps("study", "NAME=margins", f"CONFIG_DIR={tmp_path}", "BUDGET=paper")
    assert {"--config-dir", str(tmp_path), "study=margins", "budget=paper"} <= sweep
