"""The short lists in a run's record from which figures are drawn. Each is rounded, because results are committed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from suite.weak.metrics import Roc, ScoredEvents, first_reaching, quartiles

# Even in the logarithm, since a good classifier's whole curve lies at small background efficiencies.
ROC_POINTS = torch.logspace(-4, 0, 33, dtype=torch.float64)


def rounded(values: Tensor, decimals: int = 4) -> list[Any]:
    """With None in place of NaN and infinities, which JSON lacks."""
    plain = values.double().round(decimals=decimals).cpu().numpy()
    return np.ma.masked_invalid(plain).tolist()


def roc_band(replicas: Iterable[ScoredEvents]) -> dict[str, Any]:
    """The quartiles over replicas of the signal efficiency, at fixed background efficiencies."""
    signal = torch.stack([_signal_at(one.roc, ROC_POINTS) for one in replicas])
    return {"background": rounded(ROC_POINTS, 6), "signal": rounded(quartiles(signal))}


def _signal_at(roc: Roc, background: Tensor) -> Tensor:
    """A straight line leads across events with one score, so that a tie earns no efficiency for free."""
    after = first_reaching(roc.background, background).clamp(min=1)
    share = (background - roc.background[after - 1]) / (roc.background[after] - roc.background[after - 1])
    return roc.signal[after - 1].lerp(roc.signal[after], share.clamp(0, 1))


def background_spectra(replicas: Iterable[ScoredEvents]) -> dict[str, Any]:
    """The shapes in z of the background that passes and fails the loose cut, summed over replicas."""
    spectra = torch.stack([torch.stack(one.background_spectra(one.loose_cut())) for one in replicas]).sum(dim=0)
    passing, failing = rounded((spectra / spectra.sum(dim=1, keepdim=True)).nan_to_num())
    return {"passing": passing, "failing": failing}
