"""Against a server on loopback only."""

import hashlib
import shutil
import socket
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from suite.core.errors import SuiteError
from suite.core.io.download import Remote, download
from suite.verification.data import usps


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """The name of a file in tmp_path/served -> its Remote."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (served := tmp_path / "served").mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield lambda name: Remote(
        name, f"http://127.0.0.1:{server.server_port}/{name}", hashlib.sha256((served / name).read_bytes()).hexdigest()
    )
    server.shutdown()
    server.server_close()


def test_a_run_downloads_its_missing_data(publish, train, write_usps, tmp_path, monkeypatch):
    values, digits = write_usps(tmp_path / "source")
    for name, rows in (("zip.train.gz", slice(500)), ("zip.test.gz", slice(500, None))):
        np.savetxt(tmp_path / "served" / name, np.c_[digits[rows], 2 * values[rows] - 1], fmt="%.3f")
    monkeypatch.setattr(usps, "REMOTES", [publish("zip.train.gz"), publish("zip.test.gz")])
    _, record = train("experiment=usps_pca", f"paths.data='{tmp_path}/data'", f"paths.cache='{tmp_path}/cache'")
    assert record.facts["labeled_pairs"] + record.facts["evaluation_pairs"] == 600


def test_an_archive_is_unpacked(publish, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/one.txt").write_text("one")
    shutil.make_archive(tmp_path / "served/photos", "gztar", tmp_path, "photos")
    download([replace(publish("photos.tar.gz"), unpacks_to="photos")], tmp_path / "data")
    assert (tmp_path / "data/photos/one.txt").read_text() == "one"


def test_a_wrong_checksum_leaves_no_file(publish, tmp_path):
    (tmp_path / "served/list.txt").write_text("altered")
    with pytest.raises(SuiteError, match="checksum"):
        download([replace(publish("list.txt"), sha256="0" * 64)], tmp_path / "data")
    assert not list((tmp_path / "data").glob("[!.]*"))


def test_without_a_server_the_message_says_what_to_put_where(publish, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/list.txt"
        with pytest.raises(SuiteError) as refusal:
            download([Remote("list.txt", url, "0" * 64)], tmp_path / "data")
    _, where, what = str(refusal.value).splitlines()
    assert str(tmp_path / "data") in where and what.split() == ["list.txt", "from", url]


def test_downloads_have_the_usual_permissions_on_every_python(publish, tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir(mode=0o700)
    (tmp_path / "photos/one.txt").touch(mode=0o600)
    shutil.make_archive(tmp_path / "served/photos", "gztar", tmp_path, "photos")
    # As before Python 3.11.4, it takes no filter.
    extract = tarfile.TarFile.extractall
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda self, path: extract(self, path))
    download([replace(publish("photos.tar.gz"), unpacks_to="photos")], tmp_path / "data")
    (tmp_path / "usual").touch()
    for name, usual in (("photos.tar.gz", "usual"), ("photos/one.txt", "usual"), ("photos", "served")):
        assert (tmp_path / "data" / name).stat().st_mode == (tmp_path / usual).stat().st_mode


def test_an_archive_writes_nothing_outside_its_folder(publish, tmp_path):
    with tarfile.open(tmp_path / "served/photos.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../../escaped.txt"))
    with pytest.raises(SuiteError, match="damaged"):
        download([replace(publish("photos.tgz"), unpacks_to="photos")], tmp_path / "data")
    assert not list(tmp_path.rglob("escaped.txt"))
