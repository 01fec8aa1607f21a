"""The one rule for the threshold of every method.

A network memorises a few labelled pairs, so their distances say nothing about new pairs. The threshold comes
from pairs whose labels it has not been trained on.
"""

import numpy as np
from scipy.special import ndtr

from suite.core.errors import SuiteError

CANDIDATES = 512


def choose_threshold(distances: np.ndarray, same: np.ndarray | None, positive_share: float | None) -> float:
    """For unlabelled pairs (`same` is None), the declared quantile. For held-out labelled pairs, the best cut."""
    if same is None:
        assert positive_share is not None
        return float(np.quantile(distances, positive_share))
    if same.all() or not same.any():
        raise SuiteError("The pairs held out for the threshold are all of one kind. Raise data.labeled.")
    share = same.mean() if positive_share is None else positive_share
    # The raw accuracy of a few hundred pairs is ragged, so each distance is smeared by Silverman's bandwidth.
    within_class = np.sqrt((distances[same].var() + distances[~same].var()) / 2)
    bandwidth = max(1.06 * within_class * (len(distances) / 2) ** -0.2, 0.01 * np.ptp(distances), 1e-12)
    cuts = np.linspace(distances.min(), distances.max(), CANDIDATES)
    below = (cuts[:, None] - distances) / bandwidth
    errors = share * ndtr(-below[:, same]).mean(axis=1) + (1 - share) * ndtr(below[:, ~same]).mean(axis=1)
    # Classes far apart leave a flat stretch, whose middle is the safest cut.
    return float(np.median(cuts[errors == errors.min()]))
