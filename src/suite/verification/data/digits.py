"""The 1,797 handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, UCI repository)."""

import numpy as np

from suite.core.io.prepared import Arrays, RawData
from suite.verification.data.base import PairData
from suite.verification.io.decoding import Preprocessing


class Digits(PairData):
    title = "scikit-learn digits"
    test_share = 0.25
    unseen_identities = False
    preprocessing = Preprocessing(size=(8, 8))

    def locate(self) -> RawData:
        return RawData([], _read, {})


def _read() -> Arrays:
    from sklearn.datasets import load_digits

    digits = load_digits()
    images = np.round(digits.images[:, None] * (255 / 16)).astype(np.uint8)
    return {"images": images, "identities": digits.target.astype(np.int64)}
