"""The US Postal Service digits (Hull 1994), as HDF5, as Hastie's text files or in LIBSVM's format."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from suite.core.errors import SuiteError
from suite.core.io.download import Remote, download
from suite.core.io.prepared import Arrays, RawData
from suite.verification.data.base import PairData
from suite.verification.io.decoding import Preprocessing

REMOTES = (
    Remote(
        "zip.train.gz",
        "https://hastie.su.domains/ElemStatLearn/datasets/zip.train.gz",
        "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
    ),
    Remote(
        "zip.test.gz",
        "https://hastie.su.domains/ElemStatLearn/datasets/zip.test.gz",
        "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
    ),
)
Table = tuple[np.ndarray, np.ndarray]  # [images, 256] values in 0..1, and each image's digit


class Usps(PairData):
    title = "USPS"
    test_share = 1398 / 9298
    unseen_identities = False
    preprocessing = Preprocessing(size=(16, 16))

    def __init__(self, root: Path, download: bool = True, **shared: Any) -> None:
        super().__init__(**shared)
        self.root = Path(root)
        self.download = download

    def locate(self) -> RawData | None:
        for names, reader in LAYOUTS.items():
            files = [self.root / name for name in names]
            if all(file.is_file() for file in files):
                return RawData(files, lambda: _read(files, reader), {})  # noqa: B023
        return None

    def obtain(self) -> None:
        download(REMOTES, self.root, self.download)


def _read(files: list[Path], reader: Callable[[Path], Table]) -> Arrays:
    images, identities = [], []
    for file in files:
        try:
            values, digits = reader(file)
            if values.shape != (len(digits), 256) or not np.isin(digits, range(10)).all():
                raise ValueError("each row should hold a digit and 256 values")
            if not (np.abs(values - 0.5) < 0.501).all():
                raise ValueError("its values lie outside this format's range")
        except (OSError, EOFError, KeyError, ValueError) as error:
            raise SuiteError(f"{file} is damaged, or is not USPS: {error}") from error
        images.append(np.round(values * 255).astype(np.uint8).reshape(-1, 1, 16, 16))
        identities.append(digits.astype(np.int64))
    return {"images": np.concatenate(images), "identities": np.concatenate(identities)}


def _read_hdf5(path: Path) -> Table:
    with h5py.File(path, "r", locking=False) as file:
        values, digits = (
            np.concatenate([file[side][name] for side in ("train", "test")]) for name in ("data", "target")
        )
    return values, digits


def _read_text(path: Path) -> Table:
    rows = np.loadtxt(path, ndmin=2, encoding="utf-8-sig")
    return (rows[:, 1:] + 1) / 2, rows[:, 0]


def _read_libsvm(path: Path) -> Table:
    from sklearn.datasets import load_svmlight_file

    values, labels = load_svmlight_file(str(path), n_features=256, zero_based=False)
    return (values.toarray() + 1) / 2, labels - 1


LAYOUTS: dict[tuple[str, ...], Callable[[Path], Table]] = {
    ("usps.h5",): _read_hdf5,
    ("zip.train.gz", "zip.test.gz"): _read_text,
    ("zip.train", "zip.test"): _read_text,
    ("usps.bz2", "usps.t.bz2"): _read_libsvm,
    ("usps", "usps.t"): _read_libsvm,
}
