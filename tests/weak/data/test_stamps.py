import os
import time

import h5py
import pytest

from suite.core.errors import SuiteError
from suite.weak.data import event_files, stamps
from suite.weak.data.user_events import EventTable


@pytest.fixture
def table(tmp_path, collisions):
    (tmp_path / "events").mkdir()
    collisions(3000).to_csv(tmp_path / "events" / "a.csv", index=False)
    (tmp_path / "fit.csv").write_text("low,high,fraction\n100,120,0\n120,160,0.3\n")

    def table(**options):
        time.sleep(2 * stamps.FINE_TICK)
        settings = {"files": str(tmp_path / "events"), "z": "mass", "features": ["a"], "cache": tmp_path / "cache"}
        return EventTable(**settings | {"fractions": tmp_path / "fit.csv"} | options)

    return table


def rewrite(path, change):
    """With the same name, size and date, and the same bytes at both ends."""
    before, text = path.stat(), path.read_text()
    middle = len(text) // 2
    path.write_text(text[:middle] + change(text[middle : middle + 200]) + text[middle + 200 :])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_unchanged_files_are_not_read_again(table, monkeypatch):
    first = table().fingerprint()
    monkeypatch.setattr(event_files, "read_rows", None)
    assert table().fingerprint() == first


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: rewrite(folder / "events" / "a.csv", lambda text: text.replace("3", "4")),
        lambda folder: (folder / "events" / "b.csv").write_text("a,mass\n1,130\n"),
        lambda folder: (folder / "fit.csv").write_text("low,high,fraction\n100,120,0\n120,160,0.4\n"),
        lambda folder: (folder / "fit.csv").write_text("low,high,fraction,error\n100,120,0,0\n120,160,0.3,0.1\n"),
        lambda _: {"selection": "a > 0"},
        lambda _: {"features": ["b"]},
        lambda _: {"weight": "w"},
        lambda _: {"label": "label"},
    ],
)
def test_any_change_of_files_or_settings_is_seen(table, tmp_path, change):
    first = table().fingerprint()
    options = changed if isinstance(changed := change(tmp_path), dict) else {}
    assert first != table(**options).fingerprint() == table(**options, cache=None).fingerprint()


def test_values_that_an_hdf5_file_keeps_in_another_are_read_again(table, tmp_path, collisions):
    with h5py.File(tmp_path / "links.h5", "w") as file:
        file.update({name: h5py.ExternalLink(str(tmp_path / "values.h5"), name) for name in ("a", "mass")})

    def fingerprint(seed):
        with h5py.File(tmp_path / "values.h5", "w") as file:
            file.update(collisions(300, seed=seed).to_dict("series"))
        return table(files=str(tmp_path / "links.h5")).fingerprint()

    assert fingerprint(0) != fingerprint(1)


def test_files_that_change_between_naming_a_run_and_reading_them_stop_it(table, tmp_path):
    table().fingerprint()
    (data := table()).fingerprint()
    rewrite(tmp_path / "events" / "a.csv", lambda text: text.replace("3", "4"))
    with pytest.raises(SuiteError, match="changed after the run had started"):
        data.load()


def test_a_cache_that_cannot_be_written_stops_nothing(table, tmp_path):
    assert table(cache=tmp_path / "fit.csv" / "cache").fingerprint() == table().fingerprint()
