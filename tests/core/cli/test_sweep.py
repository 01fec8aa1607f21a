import json
import os
import random
import signal
import subprocess
import sys
import time

import joblib
import pytest

from suite.core.report.results import load_records

SMALL = ["budget=quick", "data.labeled=40", "trainer.max_epochs=3", "trainer.accelerator=cpu"]


def start(folder, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "suite.run", *arguments], cwd=folder, stdout=subprocess.PIPE, text=True
    )


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)


def test_a_sweep_killed_three_times_gives_the_undisturbed_results(command, tmp_path):
    sweep = ["-m", "experiment=digits_vervat,digits_pseudo_label,digits_ae_siamese", "seed=0,1,2,3", *SMALL]
    assert command("suite.run", *sweep, "paths.runs=calm").returncode == 0
    rng = random.Random(0)
    for job in sorted(rng.sample(range(1, 11), 3)):
        with start(tmp_path, *sweep, "paths.runs=killed") as process:
            wait_for(lambda: len(list(tmp_path.glob("killed/*/*/config.yaml"))) >= job, process)  # noqa: B023
            time.sleep(rng.uniform(0, 0.6))
            process.kill()
        assert process.returncode == -signal.SIGKILL
    assert command("suite.run", *sweep, "paths.runs=killed").returncode == 0

    def metrics(name):
        assert command("suite.report", name, "-o", f"{name}-report").returncode == 0
        return {record.run: record.metrics for record in load_records([tmp_path / f"{name}-report/results.csv"])}

    assert len(expected := metrics("calm")) == 12
    assert metrics("killed") == expected


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_failed_jobs_are_all_listed_and_the_others_go_on(command, tmp_path, launcher):
    options = {"joblib": ["hydra.launcher.n_jobs=2"]}.get(launcher, [])
    sweep = ["-m", "experiment=digits_pca", "data.labeled=9999,many,40", f"hydra/launcher={launcher}", *options]
    result = command("suite.run", *sweep)
    assert result.returncode == 1 and "Traceback" not in result.stdout + result.stderr
    assert "[3/3 " in result.stdout
    totals, *failures = result.stdout.split("\n\n")[1:]
    assert totals.startswith("1 finished, 0 skipped, 2 failed")
    assert sorted(failure.splitlines()[0] for failure in failures) == [
        "Failed: data.labeled=9999",
        "Failed: data.labeled=many",
    ]
    for failure in failures:
        folder = tmp_path / failure.splitlines()[1].removeprefix("  in ")
        assert (folder / "traceback.txt").read_text().startswith(("Traceback", "pydantic"))


def test_joblib_divides_the_threads_between_its_jobs(command, tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    command("suite.run", "-m", "experiment=digits_pca", "seed=0,1", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    threads = [json.loads(path.read_text())["hardware"]["threads"] for path in tmp_path.rglob("result.json")]
    assert len(threads) == 2 and max(threads) <= max(joblib.cpu_count() // 2, 1)


def test_a_preempted_submitit_job_is_requeued_and_continues(tmp_path):
    sweep = ["-m", "experiment=digits_siamese", *SMALL, "trainer.max_epochs=25", "hydra/launcher=submitit_local"]
    with start(tmp_path, *sweep) as process:
        wait_for(lambda: list(tmp_path.rglob("last.ckpt")), process)
        # In local mode a job's id is that of its parent process. SIGUSR2 is Slurm's warning.
        (log,) = tmp_path.rglob("*_log.out")
        os.kill(int(subprocess.check_output(["pgrep", "-P", log.name.split("_")[0]])), signal.SIGUSR2)
        printed, _ = process.communicate(timeout=200)
    assert process.returncode == 0 and "1 finished" in printed
    assert "Continuing" in log.read_text()


def test_overriding_a_swept_key_narrows_a_study_and_repeating_it_skips(command, tmp_path):
    first = command("suite.run", "study=demo", "seed=1", "trainer.max_epochs=1", "data.fold=null")
    assert first.returncode == 0 and "3 finished, 0 skipped" in first.stdout
    again = command("suite.run", "study=demo", "seed=1,2", "trainer.max_epochs=1", "experiment=digits_siamese")
    assert again.returncode == 0 and "1 finished, 1 skipped" in again.stdout
    assert {(r.config["study"], r.settings["data.labeled"]) for r in load_records([tmp_path])} == {("demo", 40)}
    axes = {(r.config["experiment"], r.settings["seed"]): r.config["axes"] for r in load_records([tmp_path])}
    assert axes["digits_siamese", 2] == {"seed": ["1", "2"]}
    assert axes["digits_vervat", 1] == {"experiment": ["digits_vervat", "digits_siamese", "digits_fusion"]}
