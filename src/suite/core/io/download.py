"""Fetching public data, checked against its published hash."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from suite.core.errors import SuiteError

TIMEOUT_SECONDS = (4, 60)  # to connect, and between two pieces of the answer


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    sha256: str
    unpacks_to: str | None = None  # the one folder inside, for an archive


def download(remotes: Sequence[Remote], folder: Path, allowed: bool = True) -> None:
    """Files that are in `folder` already are left as they are."""
    if not allowed:
        raise SuiteError(f"The data is missing, and data.download is false.\n{_advice(remotes, folder)}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".download.lock"):
            for left in folder.glob(".unpacking*"):
                shutil.rmtree(left)
            for remote in remotes:
                _fetch(remote, folder)
    except ValueError as error:
        raise SuiteError(f"A download does not match its checksum.\n{_advice(remotes, folder)}") from error
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise SuiteError(
            f"The data is missing, and its download failed ({cause}).\n{_advice(remotes, folder)}"
        ) from error


def _fetch(remote: Remote, folder: Path) -> None:
    import pooch

    if not (folder / remote.name).exists():
        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)
        pooch.retrieve(remote.url, f"sha256:{remote.sha256}", remote.name, folder, downloader=downloader)
        # It arrives as a temporary file, which only its owner may read.
        os.umask(umask := os.umask(0o022))
        (folder / remote.name).chmod(0o666 & ~umask)
    if remote.unpacks_to and not (folder / remote.unpacks_to).exists():
        with tempfile.TemporaryDirectory(dir=folder, prefix=".unpacking") as scratch:
            try:
                _unpack(folder / remote.name, Path(scratch))
            except (tarfile.TarError, EOFError) as error:
                raise SuiteError(f"{folder / remote.name} is damaged. Delete it to download it again.") from error
            (Path(scratch) / remote.unpacks_to).rename(folder / remote.unpacks_to)


def _unpack(archive: Path, folder: Path) -> None:
    """Plain files only, with the user's usual permissions. tarfile's own filter needs Python 3.11.4."""
    with tarfile.open(archive) as members:
        for member in members:
            if not (target := folder / member.name).resolve().is_relative_to(folder.resolve()):
                raise tarfile.TarError(member.name)
            if member.isfile() and (content := members.extractfile(member)):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content.read())


def _advice(remotes: Sequence[Remote], folder: Path) -> str:
    lines = [f"  {remote.name}  from {remote.url}" for remote in remotes]
    return "\n".join(
        [f"Put these files in {folder}, or set paths.data to the folder that holds {folder.name}/:", *lines]
    )
