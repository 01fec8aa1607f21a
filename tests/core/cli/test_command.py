"""`python -m suite.run` as a user types it."""

import signal
import subprocess
import sys
import time

import pytest

from suite.core.errors import SuiteError


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to run"),
        (["experiment=digits_vervatt"], "Did you mean 'digits_vervat'?"),
        (["experiment=digits_vervat", "data.labelled=40"], "Did you mean 'data.labeled'?"),
        (["-m", "experiment=digits_vervat,digits_pca", "data.labelled=40"], "Did you mean 'data.labeled'?"),
        (["experiment=digits_vervat", "budget=qiuck"], "Did you mean 'quick'?"),
        (["experiment=digits_vervat", "column=most"], "columns.most"),
        (["experiment=digits_vervat", "method=seven"], "Use experiment=digits_seven"),
        (["experiment=digits_vervat", "seed=0,1"], "--multirun"),
        (["experiment=digits_vervat", "data.labeled=résumé"], "quote"),
        (["experiment=digits_vervat", "+sed=3"], "Did you mean 'seed'?"),
        (["experiment=digits_vervat", "~seed"], "cannot be deleted"),
        (["experiment=digits_vervat", "paths.runs="], "should name a folder"),
        (["-m", "experiment=digits_vervat", "paths.runs=a,b"], "one paths.runs"),
        (["data=toy", "method=vervat"], "not one of the weak methods"),
        (["-m", "study=demo,tune"], "one study at a time"),
        (["experiment=digits_vervat", "data.labeled=5000"], "there are 1348 training pairs"),
    ],
)
def test_a_mistake_gives_a_few_lines_and_a_non_zero_exit(command, arguments, message):
    result = command("suite.run", *arguments)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ") and message in result.stderr
    assert len(result.stderr.splitlines()) <= 6


@pytest.mark.parametrize(
    ("file", "argument", "message"),
    [
        ("experiment/digits_pca.yaml", "experiment=digits_pca", "has the name of a packaged config"),
        ("experiment/mine.yaml", "experiment=mine", "must start with the line `# @package _global_`"),
        ("study/mine.yaml", "study=mine", "must start with the line `# @package _global_`"),
    ],
)
def test_a_users_config_that_hydra_would_ignore_is_refused(command, tmp_path, file, argument, message):
    (tmp_path / "mine" / file).parent.mkdir(parents=True)
    (tmp_path / "mine" / file).write_text("seed: 3\n")
    result = command("suite.run", "--config-dir", "mine", argument)
    assert result.returncode == 1 and message in result.stderr


def test_a_run_prints_a_short_summary_and_no_library_noise(command, tmp_path):
    result = command(
        "suite.run",
        "experiment=digits_vervat",
        "trainer.max_epochs=1",
        "paths.runs=~/mes résultats (2)",
        HOME=str(tmp_path / "home"),
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "Test accuracy" in result.stdout and len(result.stdout.splitlines()) <= 10
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert list(tmp_path.glob("home/mes résultats (2)/*/*/result.json"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_whole_sweep_with_a_non_zero_exit_and_keeps_the_checkpoint(tmp_path, stop):
    arguments = ["-m", "experiment=digits_siamese", "seed=0,1", "trainer.max_epochs=100000"]
    with subprocess.Popen([sys.executable, "-m", "suite.run", *arguments], cwd=tmp_path, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not list(tmp_path.rglob("last.ckpt")):
            time.sleep(0.05)
        run.send_signal(stop)
        _, errors = run.communicate(timeout=60)
    assert run.returncode == 128 + stop
    assert b"Repeat the command" in errors and b"Traceback" not in errors
    assert [len(list(tmp_path.rglob(name))) for name in ("last.ckpt", "pending.json", "result.json")] == [1, 1, 0]


def test_one_setting_can_be_printed_as_the_makefile_does(command):
    result = command("suite.run", "--cfg", "job", "--resolve", "--package", "paths.data", SUITE_DATA="/some/data")
    assert result.stdout.strip() == "/some/data"


@pytest.mark.parametrize(
    ("experiment", "typed", "meant"),
    [
        ("events", "data.fraction", "data.fractions"),
        ("events", "data.labels", "data.label"),
        ("images", "data.roots", "data.root"),
    ],
)
def test_a_mistyped_key_is_answered_with_one_of_that_experiment(configure, experiment, typed, meant):
    with pytest.raises(SuiteError, match=f"Did you mean '{meant}'"):
        configure(f"experiment={experiment}", f"{typed}=x")
    with pytest.raises(SuiteError) as refusal:
        configure("experiment=events", "data.pair=x")
    assert "data.pairs" not in str(refusal.value)


def test_a_folder_may_have_a_name_like_an_interpolation(configure, command, tmp_path):
    (folder := tmp_path / "scans ${seed} (2)").mkdir()
    config = configure("experiment=images", f"data.root={folder}", "paths.runs=${old}", "paths.cache=${seed}/x")
    assert (config["data"]["root"], config["paths"]["runs"]) == (str(folder), "${old}")
    assert config["paths"]["cache"] == "0/x"
    result = command("suite.run", "-m", "experiment=digits_pca", "paths.runs=out ${old}")
    assert result.returncode == 0, result.stderr
    assert len(list(tmp_path.glob("out ${old}/digits_pca/*/result.json"))) == 1


@pytest.mark.parametrize(
    "moment", ["try:\n    {}\nexcept BaseException:\n    pass", "class Dying:\n    def __del__(self):\n        {}"]
)
def test_a_signal_is_not_lost_in_an_import_or_a_finaliser(command, tmp_path, moment):
    signalling = moment.format("os.kill(os.getpid(), signal.SIGTERM); time.sleep(0.01)")
    (tmp_path / "library.py").write_text(f"import os, signal, time\n{signalling}")
    (tmp_path / "program.py").write_text(
        "import time\nfrom suite.core.errors import raise_on_signals\nraise_on_signals()\n"
        "import library\ngetattr(library, 'Dying', int)()\ntime.sleep(20)"
    )
    assert command("program").returncode == 128 + signal.SIGTERM


def test_wandbs_own_variables_are_the_defaults(configure, monkeypatch):
    monkeypatch.setenv("WANDB_PROJECT", "2027")
    assert configure("experiment=digits_pca", "logger=wandb")["logger"]["project"] == "2027"
    assert configure("experiment=digits_pca", "logger=wandb", "logger.project=mine")["logger"]["project"] == "mine"
