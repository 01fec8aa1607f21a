"""The short lists in a run's record from which figures are drawn. Each is rounded, because results are committed."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from suite.weak.metrics import Roc, ScoredEvents, first_reaching, jensen_shannon, quartiles

# Even in the logarithm, since a good classifier's whole curve lies at small background efficiencies.
ROC_POINTS = torch.logspace(-4, 0, 33, dtype=torch.float64)


def rounded(values: Tensor, decimals: int = 4) -> list[Any]:
    """With None in place of NaN and infinities, which JSON lacks."""
    plain = values.double().round(decimals=decimals).cpu().numpy()
    return np.ma.masked_invalid(plain).tolist()


def significant(values: np.ndarray, digits: int = 4) -> list[Any]:
    """For values in the user's units, which may be of any size."""
    short = [float(f"{value:.{digits}g}") for value in values.ravel()]
    return np.ma.masked_invalid(np.reshape(short, values.shape)).tolist()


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
    """The shapes in z of the background that passes and fails the loose cut, as means over replicas.

    The replicas share their events, so the errors are those of one.
    """
    sums, bits = [], []
    for one in replicas:
        cut = one.loose_cut()
        squared = replace(one, weights=one.weights.square())
        sums.append(torch.stack([torch.stack(part.background_spectra(cut)) for part in (one, squared)]))
        bits.append(torch.stack([jensen_shannon(*sums[-1][0]), one.sculpting_noise(cut)]))
    spectra, variances = torch.stack(sums).mean(dim=0)
    shares, errors = (
        rounded((part / spectra.sum(1, keepdim=True)).nan_to_num()) for part in (spectra, variances.sqrt())
    )
    names = ("passing", "failing", "passing_error", "failing_error")
    return dict(zip(names, shares + errors, strict=True)) | {"bits": rounded(quartiles(torch.stack(bits))[1])}
