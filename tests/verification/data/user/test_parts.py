import re
import shutil

import numpy as np
import pytest

from suite.core.errors import SuiteError
from suite.verification.data.user.data_set import UserImages


@pytest.fixture
def load(tmp_path):
    return lambda root="photos", **options: UserImages(root=tmp_path / root, cache=tmp_path / "cache", **options)


@pytest.fixture
def write(tmp_path, write_people):
    return lambda folder, people, first=0, **options: write_people(
        tmp_path / "photos", people, 4, folder, first, **options
    )


@pytest.mark.parametrize(
    ("training", "test"),
    [(["train"], "test"), (["Training"], "Testing"), (["train_set"], "val"), (["train", "valid", "dev"], "test")],
)
def test_the_test_folder_is_the_test_side(load, write, training, test):
    for number, part in enumerate(training):
        write(part + "/{}", 6, 10 * number)
    write(test + "/{}", 4, 50)
    data = load()
    side = data.split.evaluation
    assert len(data.split.training.images) == 24 * len(training)
    assert all(name.startswith(f"{test}/") for name in side.names.ravel())
    assert side.same.tolist() == [first.split("/")[1] == second.split("/")[1] for first, second in side.names]
    assert side.same.float().mean() == 0.5 and f"test pairs drawn from {test}/" in data.inventory()[-1]
    assert data.facts()["unseen_guaranteed"] and data.facts()["evaluation"].startswith("your test folder")


def test_identities_and_images_in_both_parts_are_noticed(tmp_path, load, write):
    write("train/{}", 6)
    (tested, *_), *_ = write("test/{}", 6, wobble=20)
    shutil.copy(tmp_path / "photos" / tested, tmp_path / "photos/train/0/again.png")
    data = load()
    assert len(data.split.training.images) == 24
    assert "6 of the test's identities have other images in training" in data.facts()["unseen_identities"]


def test_forgeries_are_found_within_each_part(load, write):
    for part, first in (("train", 0), ("test", 50)):
        write(part + "/{}", 6, first)
        write(part + "/{}_forg", 6, first, wobble=50)
    split = load().split
    assert len(split.training.images) == len(split.forgeries.pairs) == 24
    assert all(re.match(r"test/(\d+)/\S+ test/\1_forg/", " ".join(pair)) for pair in split.forgeries.names)


def test_a_test_folder_without_identities_is_left_out(load, write):
    write("train/{}", 6)
    write("test", 3, 50)
    data = load()
    assert len(data.split.training.images) == 24 and data.facts()["cross_validated"]
    assert "12 images in test/ are left out" in data.inventory()[-1]


def test_pictures_of_trains_are_one_identity(load, write):
    write("vehicle {}", 4)
    write("train/steam", 1, 50)
    write("train/diesel", 1, 50, wobble=20)
    assert np.bincount(load().sides.labels.identities).tolist() == [8, 4, 4, 4, 4]


@pytest.mark.parametrize(("folders", "inner"), [(["a/b"], "a/b"), (["a/train", "a/test"], "a")])
def test_a_root_that_is_too_high_is_answered_with_one_that_works(tmp_path, load, write, folders, inner):
    for number, folder in enumerate(folders):
        write(folder + "/{}", 6, 10 * number)
    with pytest.raises(SuiteError, match=re.escape(f'"data.root={tmp_path / "photos" / inner}"')):
        load().fingerprint()
    assert len(load(f"photos/{inner}").split.training.images) == 24
