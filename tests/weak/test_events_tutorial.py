"""The tutorial's commands, as the page gives them."""

import re
import shlex
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import uproot

PAGE = (Path(__file__).parents[2] / "docs/events-tutorial.md").read_text(encoding="utf-8")
D0, CMS = PAGE.split("## If you have the fractions already")
FEATURES = re.search(r"data\.features=\[(.*?)\]", CMS)[1].split(",")


@pytest.fixture
def follow(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(_follow, command, capsys, tmp_path)


def _follow(command, capsys, folder, part, *shorter):
    (folder / "yields.csv").write_text(re.search(r"```csv\n(.*?)```", PAGE, re.DOTALL)[1])
    printed = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", part, re.DOTALL)).splitlines():
        _, _, module, first, *rest = shlex.split(line)
        if module == "suite.run":
            result = command(module, first, *rest, *shorter)
            assert result.returncode == 0, result.stdout + result.stderr
            printed += result.stdout
        else:
            # In this process, since a new one would spend its time on imports.
            import_module(module).main([*map(str, folder.glob(first)), *rest])
            printed += capsys.readouterr().out
    return pd.read_csv(folder / re.search(r"-o (\w+\.csv)", part)[1]), printed


def test_the_commands_run_on_a_table_of_the_d0_candidates_form(follow, collisions, tmp_path):
    frame = collisions(2500).rename(columns={"a": "decaytime", "b": "pt", "w": "ipchi2"})
    frame.assign(mass=frame.mass + 1740).to_csv(tmp_path / "D0KpiData.csv.gz", index=False)
    scored, printed = follow(D0, "replicas=2", "trainer.max_epochs=2", "data.signal_shape=gauss", "data.folds=2")
    assert scored.sweight.sum() == pytest.approx(frame.label.sum(), rel=0.15) and " best\n" in printed
    assert (tmp_path / "d0.onnx").stat().st_size > 0


@pytest.mark.real_data
def test_the_d0_yield_is_the_pages(follow, real_data, tmp_path):
    (tmp_path / "D0KpiData.csv.gz").symlink_to(real_data / "lhcb_d0/D0KpiData.csv.gz")
    scored, _ = follow(D0, "budget=quick", "replicas=2")
    stated = int(re.search(r"no cut +100% +([\d,]+)", D0)[1].replace(",", ""))
    assert scored.sweight.sum() == pytest.approx(stated, rel=0.005)


def test_the_commands_run_on_files_of_the_skims_form(follow, collisions, tmp_path):
    frame = collisions(2500).rename(columns={"mass": "Higgs_mass", "w": "Weight", "a": "Higgs_pt", "proxy": "Z2_mass"})
    rng = np.random.default_rng(0)
    frame = frame.assign(run=1, **{name: rng.normal(size=len(frame)) for name in FEATURES if name not in frame})
    parts = {
        "SMHiggs": frame[frame.label == 1],
        "ZZTo": frame[frame.label == 0],
        "Run2012B": frame[:8],
        "Run2012C": frame[5:12],
    }
    (tmp_path / "cms_h4l").mkdir()
    for name, part in parts.items():
        with uproot.recreate(tmp_path / f"cms_h4l/{name}.root") as file:
            file["Events"] = {column: part[column].to_numpy() for column in part if column != "label"}
    scored, printed = follow(CMS, "replicas=2", "trainer.max_epochs=2")
    assert scored.Higgs_mass.tolist() == frame.Higgs_mass[:12].tolist() and scored.score.between(0, 1).all()
    assert "Z2_mass (decorrelated)" in printed and "Left out 3 repeats" in printed


@pytest.mark.real_data
def test_the_ninety_distinct_collisions_are_scored(follow, real_data, tmp_path):
    (tmp_path / "cms_h4l").symlink_to(real_data / "cms_h4l")
    scored, printed = follow(CMS)
    assert len(scored) == 90 and "Left out 52 repeats" in printed and "led by Higgs_pt" in printed
    assert scored.outside.tolist() == (~scored.Higgs_mass.between(100, 180)).tolist()
