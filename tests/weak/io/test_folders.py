"""A folder's events are read once each, and what is passed over is named."""

import bz2
import shutil
import zipfile

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import uproot

from suite.core.errors import SuiteError
from suite.weak.io.sources import open_sources

FRAME = pd.DataFrame({"x": np.arange(60.0), "label": [0, 1] * 30, "era": ["a/b", "c d", "007"] * 20})


def write_root(frame, path):
    with uproot.recreate(path) as file:
        file.mktree("Events", {"x": "f8"}).extend({"x": frame.x.to_numpy()})


def test_files_count_by_their_content_but_copies_and_leftovers_do_not(read_events, tmp_path, capsys):
    write_root(FRAME[:10], tmp_path / "a.root")
    write_root(FRAME[10:20], tmp_path / "b.root.1")
    FRAME[20:30].to_parquet(tmp_path / "000000_0")
    FRAME[30:40].to_csv(tmp_path / "c.txt", sep="\t")
    FRAME[40:50].to_csv(tmp_path / "d.csv")
    (tmp_path / "e.csv.bz2").write_bytes(bz2.compress(FRAME[50:].to_csv().encode()))
    shutil.copy(tmp_path / "a.root", tmp_path / "a.root.1")
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.write(tmp_path / "d.csv", "d.csv")
    (tmp_path / "old").mkdir()
    for name in ("d.csv.bak", "old/d.csv"):
        FRAME.to_csv(tmp_path / name)
    (tmp_path / "README.md").write_text("The skims of May.")
    assert sorted(read_events(tmp_path, ["x"]).x) == FRAME.x.tolist()
    said = capsys.readouterr().err
    assert all(str(tmp_path / name) in said for name in ("a.root.1", "d.zip", "d.csv.bak", "old", "README.md"))
    assert len(read_events(tmp_path / "*.root", ["x"])) == 10 and "b.root.1" in capsys.readouterr().err


@pytest.mark.parametrize("pattern", ["", "a.*"])
def test_the_same_events_in_another_form_count_once(read_events, tmp_path, capsys, pattern):
    write_root(FRAME, tmp_path / "a.root")
    write_root(FRAME, tmp_path / "a.root.1")
    FRAME[["x"]].to_csv(tmp_path / "a.csv.gz")
    FRAME[["x"]].to_parquet(tmp_path / "a.parquet")
    assert read_events(tmp_path / pattern, ["x"]).x.tolist() == FRAME.x.tolist()
    assert capsys.readouterr().err.count("holds the same events as a.csv.gz") == 3


def test_files_that_differ_in_one_value_or_in_their_text_are_all_read(read_events, tmp_path):
    long = pd.concat([FRAME] * 3, ignore_index=True).assign(event=2**40)
    long.to_csv(tmp_path / "a.csv")
    long.assign(event=[2**40] * 179 + [2**40 + 1]).to_csv(tmp_path / "a.csv.1")
    long.assign(era="new").to_csv(tmp_path / "a.csv.2")
    assert len(read_events(tmp_path, ["x", "era"])) == 3 * 180


def test_a_text_that_only_mentions_the_column_is_no_table(read_events, tmp_path):
    FRAME.to_csv(tmp_path / "events.csv")
    (tmp_path / "README.md").write_text("| Column | Unit |\n|---|---|\n| x | GeV |\n| label | |\n")
    (tmp_path / "make.py").write_text("x = 60\nseed = 3\n")
    (tmp_path / "job.log").write_text("cut on x done\n")
    assert read_events(tmp_path, ["x"]).x.tolist() == FRAME.x.tolist()


def test_a_folder_of_folders_is_read_whole(read_events, tmp_path):
    for name, part in {"0000": FRAME[:20], "0001/deep": FRAME[20:]}.items():
        (tmp_path / name).mkdir(parents=True)
        write_root(part, tmp_path / name / "skim.root")
    (tmp_path / "0001/loop").symlink_to(tmp_path)
    assert read_events(tmp_path).x.tolist() == FRAME.x.tolist()


@pytest.mark.parametrize("pattern", ["", "*", "**/*.parquet"])
def test_a_partitioned_folder_has_the_columns_in_its_names(read_events, tmp_path, pattern):
    folder = tmp_path / "seed=3/events.parquet"
    FRAME.to_parquet(folder, partition_cols=["label", "era"])
    (folder / "_SUCCESS").touch()
    pq.write_metadata(pq.read_schema(next(folder.rglob("*.parquet"))), folder / "_common_metadata")
    read = read_events(folder / pattern, list(FRAME)).sort_values("x")
    assert read.to_numpy().tolist() == FRAME.to_numpy().tolist()
    assert list(read_events(folder / pattern)) == ["x", "label"]
    assert read_events(folder / pattern, ["label"]).label.sum() == 30


@pytest.mark.parametrize("count", [0, 7])
def test_a_parquet_footer_that_counts_too_few_rows_loses_none(read_events, tmp_path, count):
    FRAME[["x"]].to_parquet(path := tmp_path / "events.parquet", row_group_size=25)
    # In the footer's encoding: the count of 60, and then a list of three row groups.
    path.write_bytes(path.read_bytes().replace(b"\x16\x78\x19\x3c", bytes([0x16, 2 * count, 0x19, 0x3C])))
    assert pq.read_metadata(path).num_rows == count
    assert read_events(path).x.tolist() == FRAME.x.tolist()


def test_the_table_of_fractions_may_lie_among_the_events(tmp_path):
    FRAME.to_csv(tmp_path / "events.csv")
    (tmp_path / "fit.csv").write_text("low,high,fraction\n0,60,0.1\n")
    sources = open_sources([str(tmp_path)], None, ["x"], without=tmp_path / "fit.csv")
    assert [source.path.name for source in sources] == ["events.csv"]


def test_a_folder_with_no_table_or_with_deleted_rows_is_refused(read_events, tmp_path):
    with pytest.raises(SuiteError, match="holds no table of events"):
        read_events(tmp_path)
    FRAME.to_parquet(tmp_path / "part-0.parquet")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(SuiteError, match="is a Delta table"):
        read_events(tmp_path)
