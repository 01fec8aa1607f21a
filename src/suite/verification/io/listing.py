"""Finding the images in a user's folder."""

import os
import re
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
    rb"|.{4}ftyp(hei[cx]|mif1|avif)",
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
    _walk(root, "", frozenset(), listing)
    return Listing(sorted(listing.images), sorted(listing.others))


def counted(names: list[str]) -> str:
    """As in `7 (a, b, c, d, e, ...)`."""
    return f"{len(names):,} ({', '.join(names[:MOST_NAMED])}{', ...' * (len(names) > MOST_NAMED)})"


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
