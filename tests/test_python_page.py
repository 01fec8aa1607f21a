import re
import shlex
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from suite.core.runs import runner

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:::lightning")
def test_its_examples_run_one_after_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "save_figure", lambda figure, path: None)
    arrays, frame, trainer, loader = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    names = {}
    exec(arrays.replace('"budget=quick"', '"budget=quick", "trainer.max_epochs=1"'), names)
    assert names["same"].item() and names["probability"].item() > 0.5
    exec(frame, names)
    assert roc_auc_score(names["signal"], names["scores"]) > 0.85
    exec(trainer, names)
    assert names["trainer"].test(names["module"], names["data"])[0]["test/accuracy"] > 0.8
    exec(loader, names)
    assert names["is_same"].item()


def test_its_command_logs_to_the_named_logger(command, tmp_path):
    (line,) = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    result = command(*shlex.split(line.replace("\\\n", ""))[2:], "trainer.max_epochs=1")
    assert result.returncode == 0, result.stderr
    assert "val/auc" in next(tmp_path.glob("logs/**/metrics.csv")).read_text()
