import json
import sys

import pytest
from safetensors.torch import save_file

import suite
from suite.core.errors import SuiteError

MARKS = "from pathlib import Path\nPath(__file__).with_suffix('.ran').touch()\n"
PORTABLE = "from suite.core.saved_model import Portable\nclass Mine(Portable): pass\n"


@pytest.mark.parametrize(
    ("place", "source", "loads"),
    [("code", PORTABLE, True), ("code", "class Mine: pass", False), ("run", PORTABLE, False)],
)
def test_only_a_module_that_extends_the_suite_from_outside_the_run_is_imported(
    tmp_path, monkeypatch, place, source, loads
):
    for folder in ("code", "run"):
        (tmp_path / folder).mkdir()
    (tmp_path / place / "extension.py").write_text(MARKS + source)
    monkeypatch.syspath_prepend(tmp_path / place)
    module = {"class": "extension:Mine", "values": {}, "parts": {}}
    save_file({}, tmp_path / "run/model.safetensors", {"suite": json.dumps({"format": 1, "module": module})})
    if loads:
        assert type(suite.load(tmp_path / "run")) is sys.modules.pop("extension").Mine
    else:
        with pytest.raises(SuiteError, match="not one of the suite's portable modules"):
            suite.load(tmp_path / "run")
    assert (tmp_path / place / "extension.ran").exists() == loads
