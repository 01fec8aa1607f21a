"""Generated samples for the studies of the search. Every seed is a new draw."""

from pathlib import Path

import numpy as np
import pandas as pd
from backgrounds import BACKGROUNDS, dijets, jets, shifted

from suite.weak.search.events import SearchEvents


def resonance(rng: np.random.Generator, root: Path, signal: int, events: int | None = None) -> pd.DataFrame:
    """The LHC Olympics' jets under a drawn mass, with a peak at 3.5 ± 0.12."""
    background = dijets(rng, events, root)
    peak = jets(root, "signal").sample(signal, random_state=rng).assign(mass=rng.normal(3.5, 0.12, signal))
    return pd.concat([background, peak], ignore_index=True)


class Sample(SearchEvents):
    path_arguments = ("root",)

    def __init__(self, seed: int, root: Path, kind: str, size: int | None, injected: int) -> None:
        rng = np.random.default_rng([seed, injected, *kind.encode()])
        if injected:
            table = resonance(rng, root, injected, size)
            table = {"dijets": table, "shifted_dijets": shifted(table)}[kind]
        else:
            table = BACKGROUNDS[kind](rng, size, root)
        features = [name for name in table if name not in ("mass", "weight")]
        weight = "weight" if "weight" in table else None
        super().__init__(seed, kind, features=features, z="mass", weight=weight, events=table)
