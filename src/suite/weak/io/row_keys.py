"""A hash of each event's values. Repeats share it, so whatever it decides, such as the split, keeps them together."""

from collections.abc import Iterable

import numpy as np

# The purposes for which lots are drawn.
SPLIT, FOLDS = 0, 1


def row_keys(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Of the values in float32, so that a file's format does not count."""
    keys = np.zeros(1, np.uint64)
    for column in columns:
        # Adding zero merges -0 with 0.
        values = np.where(np.isnan(column), np.float32("nan"), column.astype(np.float32) + np.float32(0))
        keys = scrambled(keys ^ values.view(np.uint32))
    return keys


def lots(keys: np.ndarray, seed: int, purpose: int) -> np.ndarray:
    """A number in 0..1 for each key, independent from seed to seed and from purpose to purpose."""
    salt = np.random.SeedSequence(seed, spawn_key=(purpose,)).generate_state(1, np.uint64)
    return (scrambled(keys ^ salt) >> np.uint64(11)) / 2.0**53


def scrambled(keys: np.ndarray) -> np.ndarray:
    """One step of SplitMix64 (Steele, Lea and Flood 2014). Saved models hold these keys, so it must never change."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
