"""Generated colour images of a size that nothing in the suite was tuned on."""

import numpy as np
from scipy.ndimage import zoom

from suite.core.io.prepared import Arrays, RawData
from suite.verification.data.base import PairData
from suite.verification.io.decoding import Preprocessing

IDENTITIES, IMAGES_AN_IDENTITY = 200, 8
OVERRIDES = ["data=digits", "data._target_=benchmarks.patterns.Patterns", "encoder.channels=[24,48,96]"]


class Patterns(PairData):
    title = "Colour patterns"
    test_share = 0.25
    unseen_identities = True
    preprocessing = Preprocessing(size=(40, 72), colour=True)

    def locate(self) -> RawData:
        return RawData([], _draw, {})


def _draw() -> Arrays:
    rng, identities = np.random.default_rng(0), np.arange(IDENTITIES).repeat(IMAGES_AN_IDENTITY)
    patterns = rng.normal(128, 20, (IDENTITIES, 3, 5, 9))[identities] + rng.normal(0, 35, (len(identities), 3, 5, 9))
    return {"images": zoom(patterns, (1, 1, 8, 8), order=1).clip(0, 255).astype(np.uint8), "identities": identities}
