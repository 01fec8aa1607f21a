"""Finding the images in a user's folder."""

import errno
import os
import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from suite.core.errors import SuiteError
from suite.core.runs.record import PENDING
from suite.core.saved_model import MODEL

# Such a file that cannot be read is an error. Any other counts as an image only if it begins like one.
IMAGE_SUFFIXES = re.compile(
    r".*\.(jpe?g|jpe|jfif|png|tiff?|bmp|p[bgpn]m|webp|gif|hei[cf]|hif|avif|jxl|jp2)", re.IGNORECASE
)
SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|P[1-6]\s+[#\d]|RIFF.{4}WEBP|GIF8[79]a"
    rb"|.{4}ftyp(he[iv][cmsx]|m[is]f1|avi[fs])|.{4}jP  ",
    re.S,
)
# What operating systems and file servers leave behind, besides hidden files.
CLUTTER = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "thumbs.db", "desktop.ini"}
MOST_NAMED = 5


@dataclass
class Listing:
    """Paths relative to the folder, with forward slashes, sorted."""

    images: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # files that are no images, clutter aside


def list_images(root: Path) -> Listing:
    if not root.is_dir():
        raise SuiteError(
            f"{root} is a file, and should be a folder." if root.exists() else f"There is no folder {root}."
        )
    listing = Listing()
    _Folders(root.resolve()).walk(root.resolve(), "", frozenset(), listing)
    return Listing(sorted(listing.images), sorted(listing.others))


def counted(names: list[str]) -> str:
    """As in `7 (a, b, c, d, e, ...)`."""
    return f"{len(names):,} ({', '.join(names[:MOST_NAMED])}{', ...' * (len(names) > MOST_NAMED)})"


@dataclass
class _Folder:
    links: int  # the fewest that lead to it from the root
    files: list[os.DirEntry] = field(default_factory=list)
    loops: list[str] = field(default_factory=list)  # links that end nowhere but in each other
    inner: list[tuple[os.DirEntry, Path]] = field(default_factory=list)  # with their real paths


class _Folders:
    """All that can be reached from a root, by their real paths."""

    def __init__(self, root: Path) -> None:
        self.folders: dict[Path, _Folder] = {}
        waiting = deque([(root, 0)])
        while waiting:
            path, links = waiting.popleft()
            if path not in self.folders:
                self.folders[path] = folder = _scan(path, links, root)
                waiting.extendleft((real, links) for entry, real in folder.inner if not entry.is_symlink())
                waiting.extend((real, links + 1) for entry, real in folder.inner if entry.is_symlink())

    def walk(self, path: Path, prefix: str, above: frozenset[Path], listing: Listing) -> None:
        folder, above = self.folders[path], above | {path}
        listing.others += [prefix + name for name in folder.loops]
        for entry in folder.files:
            (listing.images if is_image(Path(entry)) else listing.others).append(prefix + entry.name)
        for entry, real in folder.inner:
            # Two folders that link to each other would each be given the other's images.
            is_detour = entry.is_symlink() and self.folders[real].links <= folder.links
            if real not in above and not (is_detour and self._leads(real, path)):
                self.walk(real, f"{prefix}{entry.name}/", above, listing)

    def _leads(self, start: Path, goal: Path) -> bool:
        seen, waiting = {start}, [start]
        while waiting and goal not in seen:
            new = {real for _, real in self.folders[waiting.pop()].inner} - seen
            seen |= new
            waiting += new
        return goal in seen


def _scan(path: Path, links: int, root: Path) -> _Folder:
    folder, entries = _Folder(links), list(os.scandir(path))
    # A run's figures are not the user's images.
    if path != root and any(entry.name in (PENDING, MODEL) for entry in entries):
        return folder
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
            continue
        if entry.is_symlink() and _is_endless(entry):
            folder.loops.append(entry.name)
        elif entry.is_dir():
            # A link to the root, or to a folder above it, leads out of the user's images and back into them.
            if not root.is_relative_to(real := Path(entry).resolve()):
                folder.inner.append((entry, real))
        elif entry.is_file() or (entry.is_symlink() and not Path(entry).exists()):
            folder.files.append(entry)
    return folder


def _is_endless(link: os.DirEntry) -> bool:
    try:
        link.stat()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def is_image(path: Path) -> bool:
    """A broken link counts as one, so that it is named among the unreadable."""
    if IMAGE_SUFFIXES.fullmatch(path.name) or not path.exists():
        return True
    with path.open("rb") as file:
        return SIGNATURES.match(file.read(16)) is not None
