"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from suite.core.report.results import load_records

ROOT = Path(__file__).parents[1]
# Only narrower sweeps and shorter training than the page asks for.
SHORTER = {
    "study=tune": ["data=usps", "trial=0,1"],
    "study=table1": ["seed=0", "column=fewest"],
    "study=margins": ["seed=0"],
}


def test_the_page_on_extending_adds_a_row_to_the_committed_table(command, write_usps, tmp_path):
    page = (ROOT / "docs/extending.md").read_text()
    for name, content in re.findall(r"^`(mine/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL | re.MULTILINE):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    shutil.copytree(ROOT / "experiments/table1", tmp_path / "experiments/table1")
    write_usps(tmp_path / "data/usps")

    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        _, _, module, *arguments = shlex.split(line.replace("data=lfw,bhsig,usps", ""))
        if module == "suite.run":
            arguments += ["trainer.max_epochs=1", *(extra for word in arguments for extra in SHORTER.get(word, []))]
        result = command(module, *arguments, SUITE_DATA=str(tmp_path / "data"), SUITE_CACHE=str(tmp_path / "cache"))
        assert result.returncode == 0, result.stdout + result.stderr

    ours = load_records([ROOT / "experiments/table1/results.csv"])
    merged = load_records([tmp_path / "report/results.csv"])
    (added,) = (record for record in merged if record.settings["method.name"] == "shift")
    assert len(merged) == len(ours) + 1
    best = max(load_records([tmp_path / "runs/shift-tune"]), key=lambda trial: trial.metrics["val/auc"])
    assert added.settings["method.alpha"] == best.settings["method.alpha"]
    assert "shift" in (tmp_path / "report/index.html").read_text()
    assert len(list(tmp_path.glob("runs/digits_siamese/*/result.json"))) == 2


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name)
def test_every_relative_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
