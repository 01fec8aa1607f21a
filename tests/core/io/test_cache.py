import errno
import os
import shutil
from contextvars import Context

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from suite.core.io.cache import job_uses
from suite.core.io.prepared import RawData, prepare
from suite.core.runs import runner

FUSION = ["experiment=images", "method.without=contrastive"]


@pytest.fixture
def prepared(tmp_path):
    """A name -> the prepared file of a data set that would serve without its raw file."""

    def prepared(name):
        if not (raw := tmp_path / name / "raw.txt").exists():
            raw.parent.mkdir()
            raw.write_text(name)
        source = RawData([raw], lambda: {"values": np.zeros(100_000, np.uint8)}, {})
        return prepare(tmp_path / "cache", name, {}, lambda: source, obtain=lambda: None)

    return prepared


@pytest.fixture
def folder_run(train, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "save_figure", lambda figure, path: None)
    digits = load_digits()
    for number in range(40):
        (tmp_path / f"photos/{digits.target[number]}").mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(np.uint8(15 * digits.images[number]))
        image.save(tmp_path / f"photos/{digits.target[number]}/{number}.png")
    return lambda *more: train(*FUSION, f"data.root={tmp_path}/photos", f"paths.cache={tmp_path}/cache", *more)


def entries(tmp_path):
    return sorted(path.name for path in (tmp_path / "cache").glob("[!.]*"))


def test_editing_a_folder_replaces_its_entries(folder_run, tmp_path):
    folder_run()
    before = entries(tmp_path)
    (tmp_path / "photos/0/0.png").unlink()
    folder_run()
    assert len(entries(tmp_path)) == len(before) > 1 and set(entries(tmp_path)) != set(before)


def test_a_read_only_cache_serves_what_it_holds(folder_run, tmp_path, monkeypatch):
    _, first = folder_run()
    opened = os.open

    def read_only(path, flags, *arguments, **options):
        if str(path).startswith(f"{tmp_path}/cache") and flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EROFS, "Read-only file system")
        return opened(path, flags, *arguments, **options)

    monkeypatch.setattr(os, "open", read_only)
    _, again = folder_run("overwrite=true")
    assert again.facts["label_free_reused"] and again.metrics == first.metrics


def test_the_longest_unused_go_but_not_what_is_in_use_or_cannot_be_made_again(prepared, tmp_path):
    def job(name, most_bytes=1e9):
        with job_uses(most_bytes):
            return prepared(name)

    orphan, old, recent = job("orphan"), job("old"), job("recent")
    shutil.rmtree(tmp_path / "orphan")
    copied = shutil.copy(old, old.with_name("copied-00000000-000000000000.h5"))
    with job_uses(1e9):
        running = prepared("running")
        new = Context().run(job, "new", 350_000)
        assert [path.exists() for path in (old, recent)] == [False, True]
        Context().run(job, "new", 0)
    assert entries(tmp_path) == sorted(path.name for path in (orphan, copied, running, new))


def test_what_a_killed_job_was_writing_is_removed(prepared, tmp_path):
    with job_uses(1e9):
        path = prepared("numbers")
        abandoned = path.with_name(".other-00000000-000000000000.h5.77.partial")
        being_written = path.with_name(f".{path.name}.78.partial")
        abandoned.touch(), being_written.touch()
    assert (abandoned.exists(), being_written.exists()) == (False, True)


def test_repeating_a_killed_job_removes_its_partial_file_whatever_else_lies_there(prepared, tmp_path):
    path = prepared("numbers")
    left = path.rename(path.with_name(f".{path.name}.77.partial"))
    (tmp_path / "cache/.entries/damaged.json").touch()
    with job_uses(1e9):
        prepared("numbers")
    assert path.exists() and not left.exists()
