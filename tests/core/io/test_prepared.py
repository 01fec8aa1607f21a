import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from suite.core.errors import SuiteError
from suite.core.io.prepared import RawData, prepare, read_prepared


class Numbers:
    """A data set of one text file."""

    def __init__(self, folder):
        self.file, self.cache, self.reads = folder / "numbers.txt", folder / "cache", 0
        self.file.write_text("1 2 3")

    def prepare(self, scale=1):
        def read():
            self.reads += 1
            time.sleep(0.05)
            return {"values": scale * np.loadtxt(self.file)}

        def locate():
            return RawData([self.file], read, {"unit": "m"}) if self.file.exists() else None

        return prepare(self.cache, "numbers", {"scale": scale}, locate, obtain=lambda: self.file.write_text("7 8"))

    def values(self, **options):
        return read_prepared(self.prepare(**options))[0]["values"].tolist()


@pytest.fixture
def numbers(tmp_path):
    return Numbers(tmp_path)


def test_jobs_that_start_at_once_prepare_once(numbers):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: numbers.values(), range(4)))
    assert (results, numbers.reads) == ([[1, 2, 3]] * 4, 1)


def test_another_source_or_preprocessing_is_prepared_anew(numbers):
    assert numbers.values() == [1, 2, 3]
    assert numbers.values(scale=2) == [2, 4, 6]
    numbers.file.write_text("4 5")
    assert numbers.values() == [4, 5]


def test_without_raw_data_a_prepared_file_serves_before_a_download_does(numbers):
    numbers.prepare()
    numbers.file.unlink()
    assert numbers.values() == [1, 2, 3]
    assert numbers.values(scale=2) == [14, 16]


def test_without_raw_data_differing_prepared_files_are_not_guessed_between(numbers):
    first = numbers.prepare()
    copied = first.read_bytes()
    numbers.file.write_text("4 5")
    numbers.prepare()
    assert not first.exists()
    first.write_bytes(copied)
    numbers.file.unlink()
    with pytest.raises(SuiteError, match="different content"):
        numbers.prepare()


@pytest.mark.parametrize(
    "damage", [lambda content: content[:-9], lambda content: content.replace(np.float64(3).tobytes(), bytes(8))]
)
def test_a_cut_or_altered_file_is_named(numbers, damage):
    path = numbers.prepare()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(SuiteError, match=f"{path.name} is damaged"):
        numbers.values()


@pytest.mark.parametrize("place", ["another folder", "the same file"])
def test_the_same_name_size_and_date_do_not_pass_for_the_same_content(numbers, tmp_path, place):
    before = numbers.file.stat()
    assert numbers.values() == [1, 2, 3]
    if place == "another folder":
        numbers.file = tmp_path / "other/numbers.txt"
        numbers.file.parent.mkdir()
    numbers.file.write_text("4 5 6")
    os.utime(numbers.file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert numbers.values() == [4, 5, 6]


def test_a_link_counts_by_what_it_points_to(numbers, tmp_path):
    targets = [tmp_path / "a", tmp_path / "b"]
    for target, text in zip(targets, ("1 2", "3 4"), strict=True):
        target.write_text(text)
    for target in targets:
        os.utime(target, (0, 0))
    for target, expected in zip(targets, ([1, 2], [3, 4]), strict=True):
        numbers.file.unlink()
        numbers.file.symlink_to(target)
        assert numbers.values() == expected
