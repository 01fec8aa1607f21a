"""Every layout of a data set gives the same arrays, and a broken one a message that names the file."""

import bz2
import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from suite.core.build import build
from suite.core.errors import SuiteError
from suite.core.io.prepared import read_prepared


@pytest.fixture
def open_data(configure, tmp_path):
    def open_data(name, root, *overrides):
        offline = ["data.download=false"] if name in ("lfw", "usps") else []
        paths = [f"data.root='{root}'", f"paths.cache='{tmp_path}/cache/{root.name}'"]
        return build("data", configure(f"experiment={name}_pca", *paths, *offline, *overrides)["data"], seed=0)

    return open_data


@pytest.mark.parametrize(
    ("folder", "kaggle", "variant"),
    [
        ("lfw-deepfunneled/lfw-deepfunneled", True, "deepfunneled"),
        ("lfw_funneled", False, "funneled"),
        ("lfw", True, "original"),
    ],
)
def test_lfw_layouts_give_the_same_data_and_name_their_variant(open_data, write_lfw, tmp_path, folder, kaggle, variant):
    write_lfw(tmp_path / "plain", people=(40, 4))
    write_lfw(tmp_path / "other", folder, kaggle, people=(40, 4))
    other = open_data("lfw", tmp_path / "other")
    assert other.fingerprint() == open_data("lfw", tmp_path / "plain").fingerprint()
    assert other.facts()["variant"] == variant
    assert other.split.evaluation.images.shape == (16, 1, 64, 48)
    assert other.split.evaluation.same.sum() == 4


def test_lfw_lists_saved_by_a_spreadsheet_give_the_same_data(open_data, write_lfw, tmp_path):
    write_lfw(tmp_path / "lfw", kaggle=True, people=(4, 2))
    expected = open_data("lfw", tmp_path / "lfw").fingerprint()
    for path in (tmp_path / "lfw").glob("*.csv"):
        header, *rows = path.read_text().replace(",", ";").splitlines()
        path.write_text("\r\n".join(["LFW pairs", header.upper(), *reversed(rows), ";;", ""]), encoding="utf-8-sig")
    assert open_data("lfw", tmp_path / "lfw").fingerprint() == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-1], "4 matched and 3 mismatched"),
        (lambda lines: [*lines[:2], "Train_1\tone\t2", *lines[3:]], "line 3"),
        (lambda lines: [lines[0], "Train_0\t\t2", *lines[2:]], "line 2"),
        (lambda lines: [*lines, "Test_0\t1\t2", "Test_0\t1\tTrain_0\t1"], "1 people are in both"),
        (lambda lines: [line.replace("Train_3\t1", "Train_3\t9") for line in lines], r"Train_3_0009\.jpg"),
    ],
)
def test_a_damaged_lfw_list_is_refused(open_data, write_lfw, tmp_path, damage, message):
    write_lfw(tmp_path / "lfw", people=(4, 2))
    path = tmp_path / "lfw/pairsDevTrain.txt"
    path.write_text("\n".join(damage(path.read_text().splitlines())))
    with pytest.raises(SuiteError, match=message):
        open_data("lfw", tmp_path / "lfw").fingerprint()


def test_a_run_needs_only_the_prepared_file(train, write_lfw, tmp_path):
    write_lfw(tmp_path / "raw/lfw", people=(40, 10))
    run = ["experiment=lfw_pca", "data.download=false", "overwrite=true", f"paths.data='{tmp_path}/raw'"]
    _, at_home = train(*run, f"paths.cache='{tmp_path}/home'")
    (tmp_path / "cluster").mkdir()
    shutil.copy(next((tmp_path / "home").glob("*.h5")), tmp_path / "cluster")
    shutil.rmtree(tmp_path / "raw")
    _, on_cluster = train(*run, f"paths.cache='{tmp_path}/cluster'")
    assert (on_cluster.run, on_cluster.metrics, on_cluster.facts) == (at_home.run, at_home.metrics, at_home.facts)


def test_the_three_usps_formats_give_the_same_data(open_data, write_usps, tmp_path):
    values, digits = write_usps(tmp_path / "hdf5")
    signed = 2 * values.astype(float) - 1
    for folder in ("text", "libsvm"):
        (tmp_path / folder).mkdir()
    for rows, text, libsvm in (
        (slice(500), "zip.train.gz", "usps.bz2"),
        (slice(500, None), "zip.test.gz", "usps.t.bz2"),
    ):
        np.savetxt(tmp_path / "text" / text, np.c_[digits[rows], signed[rows]], fmt="%.4f")
        lines = [
            " ".join([str(digit + 1), *(f"{index}:{value:.6f}" for index, value in enumerate(row, start=1))])
            for digit, row in zip(digits[rows], signed[rows], strict=True)
        ]
        (tmp_path / "libsvm" / libsvm).write_bytes(bz2.compress("\n".join(lines).encode()))
    for folder in ("hdf5", "text", "libsvm"):
        arrays, _ = read_prepared(open_data("usps", tmp_path / folder).prepared_file)
        assert np.array_equal(arrays["images"].reshape(600, 256), np.round(255 * values))
        assert np.array_equal(arrays["identities"], digits)


def test_a_truncated_usps_file_is_named(open_data, write_usps, tmp_path):
    write_usps(tmp_path / "usps")
    path = tmp_path / "usps/usps.h5"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(SuiteError, match=r"usps\.h5 is damaged"):
        open_data("usps", tmp_path / "usps").fingerprint()


def test_both_bhsig_layouts_and_sonof_give_16_distinct_signatures_of_132_writers(
    open_data, write_signatures, small_data, tmp_path
):
    raw, root = Path(small_data["bhsig"][0].split("'")[1]), tmp_path / "publisher"
    write_signatures(root, lambda w, k, n: f"BHSig260/Hindi/{w:03d}/H-S-{w}-{k.upper()}-{n:02d}.tif", writers=133)
    shutil.copy(root / "BHSig260/Hindi/133/H-S-133-G-01.tif", root / "BHSig260/B-S-1-G-00.tif")
    layouts = [("bhsig", root), ("bhsig", raw / "bhsig260"), ("sonof", raw / "sonof")]
    assert len({open_data(name, folder, "data.size=[16,16]").fingerprint() for name, folder in layouts}) == 1

    first_writer = root / "BHSig260/Hindi/001"
    shutil.copy(first_writer / "H-S-1-G-01.tif", first_writer / "H-S-1-G-02.tif")
    data = open_data("bhsig", root, "data.size=[16,16]")
    arrays, _ = read_prepared(data.prepared_file)
    assert np.bincount(arrays["identities"][~arrays["forged"]]).tolist() == [16] * 132
    assert len(np.unique(arrays["images"], axis=0)) == 132 * 18
    assert "stand-in" in data.facts()["data"]
    # Forgeries are of the 32 test writers, and none is trained on.
    forgeries = data.split.forgeries
    assert len(forgeries.pairs) == 64 and not forgeries.same.any()
    assert set(forgeries.identities.flatten().tolist()) == set(data.split.evaluation.identities.flatten().tolist())
    forged = {image.tobytes() for image in arrays["images"][arrays["forged"]]}
    assert not forged & {image.tobytes() for image in data.split.training.images.numpy()}

    shutil.copy(first_writer / "H-S-1-G-01.tif", first_writer / "H-S-1-G-03.tif")
    with pytest.raises(SuiteError, match=r"Writer 1 .* 15 distinct"):
        open_data("bhsig", root, "data.size=[16,16]").fingerprint()


def test_absent_sonof_says_how_to_obtain_it(open_data, tmp_path):
    with pytest.raises(SuiteError, match=r"signed licence.*experiment=bhsig_vervat"):
        open_data("sonof", tmp_path / "nowhere").fingerprint()


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "folder", "training", "test"),
    [("lfw", "lfw", 2200, 1000), ("usps", "usps", 7900, 1398), ("bhsig", "bhsig260", 1600, 512)],
)
def test_the_real_data_has_the_papers_shape_and_the_committed_results_content(
    open_data, real_data, name, folder, training, test
):
    data = open_data(name, real_data / folder)
    assert (data.facts()["labeled_pairs"], len(data.split.evaluation.pairs)) == (training, test)
    assert data.split.evaluation.same.sum() == test // 2
    with (Path(__file__).parents[3] / "experiments/table1/results.csv").open(encoding="utf-8") as file:
        assert any(data.fingerprint() in row for row in csv.reader(file))


@pytest.mark.real_data
def test_the_real_copies_of_lfws_lists_and_of_usps_agree(open_data, real_data, tmp_path):
    others = {"lfw": ["lfw-deepfunneled", "kaggle"], "usps": ["zip.train.gz", "zip.test.gz"]}
    for name, entries in others.items():
        (root := tmp_path / f"other-{name}").mkdir()
        for entry in entries:
            (root / entry).symlink_to(real_data / name / entry)
        assert open_data(name, root).fingerprint() == open_data(name, real_data / name).fingerprint()
