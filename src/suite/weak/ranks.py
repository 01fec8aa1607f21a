"""Replacing a feature by the Gaussian score of its rank, where its tails would squeeze the bulk into a point."""

import numpy as np
import torch
from scipy.special import ndtr, ndtri
from torch import Tensor, nn

KNOTS = 64
LEVELS = ndtr(np.linspace(-3.5, 3.5, KNOTS))
# Tails are long if the middle two thirds of the values reach out by less than this many standard deviations.
# Other features keep their shape, since ranks would spread a narrow peak out into detail that a network overfits.
NARROW_BULK = 0.25


def has_long_tails(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)].astype(float)
    if len(np.unique(known)) <= 2:
        return False
    least, low, high, most = np.quantile(known, [0.001, 0.16, 0.84, 0.999])
    return bool((high - low) / 2 < NARROW_BULK * known.clip(least, most).std())


class RankScaling(nn.Module):
    """Straight lines between quantiles, and level beyond the last. Values are [features, events]."""

    knots: Tensor  # [features, KNOTS], rising, with the last one repeated where there are fewer
    scores: Tensor
    slopes: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        for name in ("knots", "scores", "slopes"):
            self.register_buffer(name, torch.zeros(features, KNOTS))

    def fit(self, values: Tensor) -> None:
        for number, row in enumerate(values.numpy()):
            ordered = np.sort(row[~np.isnan(row)])
            knots = np.unique(np.quantile(ordered, LEVELS, method="nearest"))
            scores = ndtri((ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / (2 * len(ordered)))
            slopes = np.r_[np.diff(scores) / np.diff(knots.astype(float)).clip(min=1e-30), 0]
            for buffer, found in zip(self.buffers(), (knots, scores, slopes), strict=True):
                buffer[number] = torch.from_numpy(np.pad(found, (0, KNOTS - len(found)), "edge"))

    def forward(self, values: Tensor) -> Tensor:
        values = values.clamp(self.knots[:, :1], self.knots[:, -1:]).contiguous()
        places = torch.searchsorted(self.knots, values, right=True).sub(1).clamp(0, KNOTS - 1)
        knots, scores, slopes = (buffer.gather(1, places) for buffer in self.buffers())
        return scores + slopes * (values - knots)
