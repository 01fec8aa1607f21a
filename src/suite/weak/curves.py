"""The short lists in a run's record from which figures are drawn. Each is rounded, because results are committed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from suite.weak.metrics import Scored, first_reaching, quartiles

# Even in the logarithm, since a good classifier's whole curve lies at small background efficiencies.
ROC_POINTS = torch.logspace(-4, 0, 33, dtype=torch.float64)


def rounded(values: Tensor, decimals: int = 4) -> list[Any]:
    """With None in place of NaN and infinities, which JSON lacks."""
    plain = values.double().round(decimals=decimals).cpu().numpy()
    return np.ma.masked_invalid(plain).tolist()


def roc_band(replicas: Iterable[Scored]) -> dict[str, Any]:
    """The quartiles over replicas of the signal efficiency, at fixed background efficiencies."""
    signal = torch.stack([one.roc.signal[first_reaching(one.roc.background, ROC_POINTS)] for one in replicas])
    return {"background": rounded(ROC_POINTS, 6), "signal": rounded(quartiles(signal))}


def background_spectra(replicas: Iterable[Scored]) -> dict[str, Any]:
    """The shapes in z of the background that passes and fails the loose cut, summed over replicas."""
    spectra = torch.stack([torch.stack(one.background_spectra(one.loose_cut())) for one in replicas]).sum(dim=0)
    passing, failing = rounded((spectra / spectra.sum(dim=1, keepdim=True)).nan_to_num())
    return {"passing": passing, "failing": failing}
