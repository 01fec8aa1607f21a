import json
import shutil
import sys

import pytest
from PIL import Image
from safetensors.torch import save_file

import suite
from suite import predict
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


def test_a_model_is_found_by_its_file_or_a_glob_but_not_among_several(train, tmp_path, capsys):
    folder, record = train("experiment=digits_pca")
    renamed = shutil.copy(folder / "model.safetensors", tmp_path / "mine.safetensors")
    for given in (folder / "model.safetensors", renamed, folder / "result.json", folder.parent / "*"):
        assert suite.load(given).threshold == record.facts["threshold"]
    Image.linear_gradient("L").save(image := str(tmp_path / "a.png"))
    predict.main([str(renamed), image, image])
    assert "distance" in capsys.readouterr().out

    other, _ = train("experiment=digits_pca", "seed=1")
    backup = shutil.copy(other / "model.safetensors", folder / "model.safetensors.bak")
    assert suite.load(backup).threshold == suite.load(other).threshold != record.facts["threshold"]
    for words in ([folder.parent / "*"], [folder, other], [path / "model.safetensors" for path in (folder, other)]):
        with pytest.raises(SystemExit, match="matches 2 runs"):
            predict.main([*map(str, words), image, image])
    with pytest.raises(SuiteError, match=other.name):
        suite.load(tmp_path / "runs")
