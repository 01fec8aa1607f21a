"""Finding the images in a user's folder, and the file that a name in a table means."""

import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath

from suite.core.errors import SuiteError
from suite.core.record import PENDING
from suite.core.saved_model import MODEL

# Such a file that cannot be read is an error. Any other counts as an image only if it begins like one.
IMAGE_SUFFIXES = re.compile(r".*\.(jpe?g|jpe|jfif|png|tiff?|bmp|p[bgpn]m|webp|gif|hei[cf]|avif|jxl|jp2)", re.IGNORECASE)
SIGNATURES = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|P[1-6]\s+[#\d]|RIFF.{4}WEBP|GIF8[79]a", re.S
)
# What operating systems and file servers leave behind, besides hidden files.
CLUTTER = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "thumbs.db", "desktop.ini"}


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
    _walk(root, "", frozenset(), listing)
    return Listing(sorted(listing.images), sorted(listing.others))


def _walk(folder: Path, prefix: str, above: frozenset[Path], listing: Listing) -> None:
    real = folder.resolve()
    entries = list(os.scandir(folder))
    # A link back to a folder above would never end, and a run's figures are not the user's images.
    if real in above or (prefix and any(entry.name in (PENDING, MODEL) for entry in entries)):
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
            continue
        if entry.is_dir():
            _walk(Path(entry), f"{prefix}{entry.name}/", above | {real}, listing)
        elif entry.is_file() or (entry.is_symlink() and not Path(entry).exists()):
            (listing.images if is_image(Path(entry)) else listing.others).append(prefix + entry.name)


def is_image(path: Path) -> bool:
    """A broken link counts as one, so that it is named among the unreadable."""
    if IMAGE_SUFFIXES.fullmatch(path.name) or not path.exists():
        return True
    with path.open("rb") as file:
        return SIGNATURES.match(file.read(16)) is not None


class Finder:
    """Names as another system wrote them: with backslashes, in another letter case, or with decomposed accents."""

    def __init__(self, root: Path, names: list[str]) -> None:
        """`names` are all of a table's, because paths on another machine are moved to `root` together."""
        self.root = root
        self._absolute = Path(os.path.abspath(root))  # noqa: PTH100
        self._folders: dict[Path, dict[str, list[str]]] = {}
        self._moved = self._moved_prefix([name for name in names if PureWindowsPath(name).drive])

    def find(self, name: str) -> str | None:
        """The file's path from the root as the disk spells it, or its whole path if it lies elsewhere."""
        parts = self._parts(name)
        if parts[:1] == ["/"] or (os.name == "nt" and Path(name).is_absolute() and not self._moved):
            whole = Path(os.path.normpath(Path(*parts)))
            if not whole.is_relative_to(self._absolute):
                return whole.as_posix() if whole.is_file() else None
            parts = list(whole.relative_to(self._absolute).parts)
        elif self._moved and parts[: len(self._moved)] == self._moved:
            parts = parts[len(self._moved) :]
        return self._spelled(parts)

    def _moved_prefix(self, names: list[str]) -> list[str]:
        """The shortest common start of paths with a drive letter without which some of them lie below the root."""
        paths = [self._parts(name) for name in names[:100] if not Path(name).exists()]
        common = list(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071
        for length in range(1, len(common) + 1):
            if any(self._spelled(path[length:]) for path in paths):
                return common[:length]
        return []

    @staticmethod
    def _parts(name: str) -> list[str]:
        return list(PurePosixPath(os.path.normpath(name.replace("\\", "/")).replace("\\", "/")).parts)

    def _spelled(self, parts: list[str]) -> str | None:
        path, found = self.root, []
        for part in parts:
            alike = [part] if part == ".." else self._entries(path).get(_folded(part), [])
            # In our own tables, an apostrophe keeps a name from being taken for a formula.
            alike = alike or self._entries(path).get(_folded(part.removeprefix("'")), [])
            if part not in alike and len(alike) != 1:
                return None
            found.append(part if part in alike else alike[0])
            path = path / found[-1]
        return "/".join(found) if path.is_file() else None

    def _entries(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._folders:
            self._folders[folder] = {}
            for entry in folder.iterdir() if folder.is_dir() else ():
                self._folders[folder].setdefault(_folded(entry.name), []).append(entry.name)
        return self._folders[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
