"""Labeled Faces in the Wild (Huang et al. 2007), Views 1 and 2."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from suite.core.errors import SuiteError
from suite.core.io.download import Remote, download
from suite.core.io.prepared import Arrays, RawData
from suite.verification.data.base import PairData, SideLength
from suite.verification.data.lfw_lists import FOLDS, Pair, Photo, find_folds, find_list, read_folds, read_pairs
from suite.verification.data.protocol import PairPlan, plan_listed_pairs
from suite.verification.io.decoding import Preprocessing, read_images

IMAGES = Remote(
    "lfw-funneled.tgz",
    "https://ndownloader.figshare.com/files/5976015",
    "b47c8422c8cded889dc5a13418c4bc2abbda121092b3533a83306f90d900100a",
    unpacks_to="lfw_funneled",
)
LISTS = {
    "Train": Remote(
        "pairsDevTrain.txt",
        "https://ndownloader.figshare.com/files/5976012",
        "1d454dada7dfeca0e7eab6f65dc4e97a6312d44cf142207be28d688be92aabfa",
    ),
    "Test": Remote(
        "pairsDevTest.txt",
        "https://ndownloader.figshare.com/files/5976009",
        "7cb06600ea8b2814ac26e946201cdb304296262aad67d046a16a7ec85d0ff87c",
    ),
}
FOLD_LIST = Remote(
    "pairs.txt",
    "https://ndownloader.figshare.com/files/5976006",
    "ea42330c62c92989f9d7c03237ed5d591365e89b3e649747777b70e692dc1592",
)
# Best aligned first. Kaggle's archives repeat the folder's name inside it.
VARIANT_FOLDERS = {
    "deepfunneled": ("lfw-deepfunneled/lfw-deepfunneled", "lfw-deepfunneled", "lfw_deepfunneled"),
    "funneled": ("lfw-funneled/lfw_funneled", "lfw_funneled", "lfw-funneled"),
    "original": ("lfw/lfw", "lfw"),
}
Kept = Annotated[float, Field(ge=0.05, le=1)]


class Lfw(PairData):
    path_arguments = (*PairData.path_arguments, "variant")
    title = "LFW View 1"
    unseen_identities = True

    def __init__(
        self,
        root: Path,
        size: tuple[SideLength, SideLength] = (64, 48),
        crop: tuple[Kept, Kept] = (0.576, 0.432),
        variant: Literal["auto", "deepfunneled", "funneled", "original"] = "auto",
        download: bool = True,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.root = Path(root)
        self.preprocessing = Preprocessing(size, crop)
        self.variant = variant
        self.download = download

    def preparation(self) -> dict[str, Any]:
        return {**super().preparation(), "variant": self.variant}

    def locate(self) -> RawData | None:
        found, lists = self._find_images(), self._find_lists()
        if not found or not all(lists.values()):
            return None
        variant, folder = found
        sides = self._read_lists(list(lists.values()), lambda photo: _photo_file(folder, photo).is_file())
        photos = sorted({photo for pairs in sides.values() for pair in pairs for photo in pair})
        paths = [_photo_file(folder, photo) for photo in photos]
        files = [*(file for own in lists.values() for file in own), *paths]
        return RawData(files, lambda: self._read(photos, paths, sides), {"variant": variant})

    def obtain(self) -> None:
        missing = [remote for remote, files in self._find_lists().items() if not files]
        if not self._find_images():
            if self.variant not in ("auto", "funneled"):
                raise SuiteError(
                    f"Only the funneled LFW can be downloaded. Put the {self.variant} images in "
                    f"{self.root / VARIANT_FOLDERS[self.variant][1]}, or use data.variant=auto."
                )
            missing.append(IMAGES)
        download(missing, self.root, self.download)

    def plan(self, arrays: Arrays) -> PairPlan:
        return plan_listed_pairs(arrays["training_pairs"], arrays["test_pairs"], arrays["identities"], self.protocol)

    def _find_lists(self) -> dict[Remote, list[Path]]:
        return {remote: find_list(self.root, side) or [] for side, remote in LISTS.items()}

    def _read_lists(self, lists: list[list[Path]], has_photo: Callable[[Photo], bool]) -> dict[str, list[Pair]]:
        training, test = (read_pairs(files, has_photo) for files in lists)
        if shared := len(set.intersection(*({name for pair in side for name, _ in pair} for side in (training, test)))):
            raise SuiteError(f"{shared} people are in both of the lists in {self.root}, so those are not View 1.")
        return {"training_pairs": training, "test_pairs": test}

    def _find_images(self) -> tuple[str, Path] | None:
        for variant, folders in VARIANT_FOLDERS.items():
            for folder in folders:
                if self.variant in ("auto", variant) and (self.root / folder).is_dir():
                    return variant, self.root / folder
        return None

    def _read(self, photos: list[Photo], paths: list[Path], sides: dict[str, list[Pair]]) -> Arrays:
        row = {photo: index for index, photo in enumerate(photos)}
        arrays = {side: np.array([[row[a], row[b]] for a, b in pairs], dtype=np.int64) for side, pairs in sides.items()}
        identities = np.unique([name for name, _ in photos], return_inverse=True)[1].astype(np.int64)
        return {**arrays, "images": read_images(paths, self.preprocessing), "identities": identities}


class LfwView2(Lfw):
    """Nine folds train and the tenth tests. People's names divide the training side, and reach no method."""

    title = "LFW View 2"

    def __init__(self, test_fold: Annotated[int, Field(ge=0, lt=FOLDS)], **shared: Any) -> None:
        super().__init__(**shared)
        self.test_fold = test_fold

    def plan(self, arrays: Arrays) -> PairPlan:
        training = np.concatenate([arrays[f"fold_{fold}"] for fold in range(FOLDS) if fold != self.test_fold])
        return plan_listed_pairs(training, arrays[f"fold_{self.test_fold}"], arrays["identities"], self.protocol)

    def _find_lists(self) -> dict[Remote, list[Path]]:
        return {FOLD_LIST: [path] if (path := find_folds(self.root)) else []}

    def _read_lists(self, lists: list[list[Path]], has_photo: Callable[[Photo], bool]) -> dict[str, list[Pair]]:
        return {f"fold_{fold}": pairs for fold, pairs in enumerate(read_folds(lists[0][0], has_photo))}


def _photo_file(folder: Path, photo: Photo) -> Path:
    name, number = photo
    return folder / f"{name}/{name}_{number:04d}.jpg"
