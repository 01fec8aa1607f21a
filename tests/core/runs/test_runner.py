import errno
import io
import json
import shutil
import threading
from pathlib import Path

import h5py
import pytest
from filelock import FileLock

import suite
from suite.core import files
from suite.core.errors import Interrupted, SuiteError
from suite.core.runs.record import read_record
from suite.core.runs.training import Progress

PCA = ["experiment=digits_pca"]
NETWORK = ["experiment=digits_siamese", "data.labeled=40", "trainer.max_epochs=2"]


def test_a_finished_run_is_skipped_untouched_until_overwriting_is_asked_for(train, attempt):
    folder, _ = train(*PCA)
    written = (folder / "result.json").stat().st_mtime_ns
    assert attempt(*PCA).status == "skipped"
    assert (folder / "result.json").stat().st_mtime_ns == written
    assert train(*PCA, "overwrite=true")[0] == folder
    assert (folder / "result.json").stat().st_mtime_ns > written


def test_a_requeued_job_does_not_overwrite_again(train, attempt, monkeypatch):
    train(*PCA)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert attempt(*PCA, "overwrite=true").status == "skipped"


def test_skipping_a_result_of_another_version_says_so(train, attempt):
    folder, record = train(*PCA)
    assert attempt(*PCA).message == "already finished"
    record.code = "0.0.1+abc"
    record.write(folder)
    assert "by version 0.0.1+abc" in attempt(*PCA).message


def test_only_settings_that_affect_the_result_name_a_run(train, attempt, tmp_path):
    folder, _ = train(*NETWORK)
    assert folder.relative_to(tmp_path).as_posix().startswith("runs/digits_siamese/quick_labeled-40_seed0_")
    for same in (f"paths.cache='{tmp_path}'", "logger=wandb", "trainer.enable_progress_bar=false", "method.margin=1"):
        assert attempt(*NETWORK, same).status == "skipped"
    assert attempt(*NETWORK[::2], "column=fewest").status == "skipped"
    others = ["seed=1", "method.margin=0.9", "encoder.dim=8", "trainer.max_epochs=1", "data.fold=0"]
    assert len({folder, *(train(*NETWORK, other)[0] for other in others)}) == 6


def test_a_number_spelled_in_two_ways_is_one_run(train, attempt):
    toy = ["experiment=toy_wsc", "data.events=2000", "replicas=1", "trainer.max_epochs=1"]
    _, record = train(*toy, "data.signal_sorted=0.0")
    skipped = attempt(*toy, "data.signal_sorted=0")
    assert (skipped.status, skipped.summary) == ("skipped", record.summary)
    assert record.summary


def test_the_datas_content_names_a_run_and_its_place_does_not(train, attempt, write_usps, tmp_path):
    run = ["experiment=usps_pca", "data.download=false"]
    write_usps(tmp_path / "here/usps")
    folder, _ = train(*run, f"paths.data='{tmp_path}/here'")
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert attempt(*run, f"paths.data='{tmp_path}/there'").status == "skipped"
    with h5py.File(tmp_path / "there/usps/usps.h5", "r+") as file:
        file["train/data"][0, 0] = 1
    assert train(*run, f"paths.data='{tmp_path}/there'", f"paths.cache='{tmp_path}'")[0] != folder


def test_editing_a_methods_source_makes_a_new_run(train, tmp_path, monkeypatch):
    source = tmp_path / "edited_method.py"
    source.write_text("from suite.verification.methods.pca import Pca\nclass Edited(Pca): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    folder, _ = train(*PCA, "method._target_=edited_method.Edited")
    source.write_text(source.read_text() + "CHANGED = True\n")
    assert train(*PCA, "method._target_=edited_method.Edited")[0] != folder


def test_a_second_process_waits_and_then_finds_the_run_finished(train, attempt, monkeypatch):
    folder, record = train(*PCA)
    (folder / "result.json").unlink()
    holding, told = threading.Event(), threading.Event()
    monkeypatch.setattr("suite.core.runs.runner.tqdm.write", lambda message: "waiting" in message and told.set())

    def other_process():
        with FileLock(folder / ".lock"):
            holding.set()
            if told.wait(60):
                record.write(folder)

    threading.Thread(target=other_process).start()
    holding.wait()
    assert attempt(*PCA).status == "skipped"


@pytest.mark.parametrize("name", ["last.ckpt", "model.safetensors", "roc.png", "result.json"])
def test_a_full_disk_leaves_nothing_that_passes_for_finished(train, attempt, monkeypatch, tmp_path, name):
    replace = Path.replace

    def fill_up(scratch, target):
        if target.name == name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(scratch, target)

    with monkeypatch.context() as patch:
        patch.setattr(files.Path, "replace", fill_up)
        outcome = attempt(*NETWORK)
    assert outcome.status == "failed" and "No space left" in outcome.message
    assert not [path for pattern in (name, "result.json", "*.partial") for path in tmp_path.rglob(pattern)]
    assert read_record(Path(outcome.folder) / "pending.json").status == "failed"
    folder, _ = train(*NETWORK)
    assert not {"traceback.txt", "pending.json", "last.ckpt"} & {path.name for path in folder.iterdir()}


def test_a_damaged_checkpoint_is_named(attempt, train, monkeypatch, tmp_path):
    def stop(*_):
        raise Interrupted(130)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(Progress, "on_train_end", stop)
        attempt(*NETWORK)
    checkpoint = next(tmp_path.rglob("last.ckpt"))
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    assert "last.ckpt is damaged" in attempt(*NETWORK).message
    train(*NETWORK, "overwrite=true")


@pytest.mark.parametrize(("content", "message"), [('{"format": 1, "ru', "damaged"), ('{"format": 99}', "upgrade")])
def test_an_unreadable_result_is_neither_trusted_nor_overwritten(train, attempt, content, message):
    folder, _ = train(*PCA)
    (folder / "result.json").write_text(content)
    with pytest.raises(SuiteError, match=message):
        attempt(*PCA)
    assert (folder / "result.json").read_text() == content


def test_a_model_file_can_name_only_portable_modules(tmp_path):
    from safetensors.torch import save_file

    module = {"class": "pathlib:Path", "values": {}, "parts": {}}
    save_file({}, tmp_path / "model.safetensors", {"suite": json.dumps({"format": 1, "module": module})})
    with pytest.raises(SuiteError, match="not one of the suite's portable modules"):
        suite.load(tmp_path)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("method.margin=wide", "method.margin=wide is not valid: it should be a valid number"),
        ("method.learning_rate=-1", "greater than 0"),
        ("+method.margn=1", "Did you mean 'margin'"),
        ("data.labeled=half", "should be a valid integer, or should be 'all'"),
        ("data.fold=5", "less than 5"),
        ("method._target_=nowhere.Method", "Cannot import"),
        ("trainer.devices=2", "one run uses one device"),
        ("trainer.precision=bf16-true", "is not supported"),
        ("+trainer.max_epoch=3", "trainer's settings"),
        ("trainer.max_epochs=0", "1 or more"),
        ("seed=-1", "0 or more"),
    ],
)
def test_an_impossible_value_is_explained(attempt, override, message):
    try:
        explanation = attempt(*NETWORK, override).message
    except SuiteError as error:
        explanation = str(error)
    assert message in explanation


def test_overwriting_keeps_the_users_own_files(train):
    folder, _ = train(*NETWORK)
    own = [
        folder / name for name in ("scores.csv", "notes", "plot.png", "best.ckpt", "fold-0-mine.ckpt", "upload.partial")
    ]
    for path in own:
        path.write_text("mine")
    train(*NETWORK, "overwrite=true")
    assert [path.read_text() for path in own] == ["mine"] * len(own)


def test_a_run_whose_model_was_deleted_says_so_and_makes_it_again(train):
    folder, record = train(*PCA)
    (folder / "model.safetensors").unlink()
    with pytest.raises(SuiteError, match="repeat the run's command"):
        suite.load(folder)
    assert train(*PCA)[1].metrics == record.metrics
    assert suite.load(folder).threshold == record.facts["threshold"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_fills_up_inside_a_checkpoint_is_named(attempt, monkeypatch):
    class Filling(io.FileIO):
        def write(self, content):
            return super().write(content) if self.tell() < 4096 else Path("/dev/full").write_bytes(b"0")

    opened = Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: Filling(p, "w") if ".ckpt" in p.name else opened(p, *a, **k))
    message = attempt(*NETWORK).message
    assert "No space left" in message and "last.ckpt" in message and "unexpected pos" not in message
