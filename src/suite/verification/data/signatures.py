"""Handwritten signatures: the paper's BiosecurID-SONOF, and an open stand-in of the same shape."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from suite.core.errors import SuiteError
from suite.core.io.prepared import Arrays, RawData
from suite.verification.data.base import PairData, SideLength
from suite.verification.io.decoding import Preprocessing, read_images

WRITERS = 132
GENUINE = 16
FORGED = 12
IMAGE_SUFFIX = r"\.(png|tiff?|jpe?g|bmp)"


class Signatures(PairData):
    """The first 132 writers, each with the first 16 distinct genuine signatures and up to 12 forgeries."""

    test_share = 32 / WRITERS
    unseen_identities = True
    # Patterns of file names, with the groups `writer` and `kind` (g for genuine, f for forged).
    file_names: ClassVar[tuple[str, ...]]
    how_to_obtain: ClassVar[str]

    def __init__(self, root: Path, size: tuple[SideLength, SideLength] = (80, 80), **shared: Any) -> None:
        super().__init__(**shared)
        self.root = Path(root)
        self.preprocessing = Preprocessing(size, ink=True)

    def locate(self) -> RawData | None:
        found: dict[tuple[int, str], list[Path]] = defaultdict(list)
        patterns = [re.compile(name + IMAGE_SUFFIX, re.IGNORECASE) for name in self.file_names]
        for folder, _, names in os.walk(self.root, followlinks=True):
            for name in names if self.accepts(Path(folder)) else ():
                if match := next(filter(None, (pattern.fullmatch(name) for pattern in patterns)), None):
                    found[int(match["writer"]), match["kind"].lower()].append(Path(folder, name))
        writers = sorted({writer for writer, kind in found if kind == "g"})[:WRITERS]
        if not writers:
            return None
        if len(writers) < WRITERS:
            raise SuiteError(f"{self.root} holds signatures of {len(writers)} writers; {self.title} needs {WRITERS}.")
        files = {(writer, kind): sorted(found[writer, kind], key=_numbers) for writer in writers for kind in "gf"}
        return RawData([path for paths in files.values() for path in paths], lambda: self._read(files), {})

    def accepts(self, folder: Path) -> bool:
        return True

    def obtain(self) -> None:
        raise SuiteError(f"Found no signatures in {self.root}. {self.how_to_obtain}")

    def _read(self, files: dict[tuple[int, str], list[Path]]) -> Arrays:
        paths = [path for group in files.values() for path in group]
        pixels = dict(zip(paths, read_images(paths, self.preprocessing), strict=True))
        images, writers, forged = [], [], []
        seen: set[bytes] = set()
        for (writer, kind), group in files.items():
            distinct = {pixels[path].tobytes(): pixels[path] for path in group}
            kept = [image for key, image in distinct.items() if key not in seen][: GENUINE if kind == "g" else FORGED]
            if kind == "g" and len(kept) < GENUINE:
                raise SuiteError(
                    f"Writer {writer} in {self.root} has {len(kept)} distinct genuine signatures, and needs {GENUINE}."
                )
            seen.update(image.tobytes() for image in kept)
            images += kept
            writers += [writer] * len(kept)
            forged += [kind == "f"] * len(kept)
        identities = np.unique(writers, return_inverse=True)[1].astype(np.int64)
        return {"images": np.stack(images), "identities": identities, "forged": np.array(forged)}


class Sonof(Signatures):
    title = "BiosecurID-SONOF"
    file_names = (r"u(?P<writer>\d+)_?s\d+_sg\d+(?P<kind>[gf])",)
    how_to_obtain = (
        "BiosecurID-SONOF needs a signed licence from its publishers (Galbally et al., Pattern Recognition 48(9), "
        "2015). Put your copy there, as OfflineReal/u0001/u0001s0001_sg0001g.png and so on, or use the open "
        "stand-in: experiment=bhsig_vervat."
    )

    def accepts(self, folder: Path) -> bool:
        """The release also holds synthetic signatures."""
        return "synth" not in str(folder.relative_to(self.root)).lower()


class Bhsig(Signatures):
    title = "BHSig260 Hindi (stand-in for SONOF)"
    file_names = (r"H-S-(?P<writer>\d+)-(?P<kind>[gf])-\d+", r"bhh_(?P<writer>\d+)_(?P<kind>[gf])_\d+")
    how_to_obtain = (
        "BHSig260 (Pal, Alaei, Pal and Blumenstein, DAS 2016) is an open download without a stable address. Put "
        "its Hindi part there, as Hindi/001/H-S-1-G-01.tif or hindi/bhh_001/bhh_001_g_01.png and so on."
    )


def _numbers(path: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", path.stem)]
