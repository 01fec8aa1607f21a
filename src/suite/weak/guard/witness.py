"""Is the signal that the fractions claim really in the events?

A network will match any peak in the fractions if it can work out z from the features, so its success proves nothing.
A single feature is harder to fool: the background changes it smoothly along z, and a signal in step with the fractions.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import log_ndtr, ndtri_exp
from torch import Tensor

from suite.weak.guard.sidebands import LEAST_DEPENDENCE, LEAST_SIGMAS, Cells, Profile, is_discrete, sample_of

WITNESS_SIGMAS = 3.0
# The share of a feature's movement in the signal-poor bins that may recur under the peak with no signal there. The
# parabola follows a slight movement well, and one that makes the feature a carrier of z less well.
SLIGHT_SHARE, CARRIER_SHARE = 0.15, 0.5
FLAT_SIGMAS = 3


@dataclass(frozen=True)
class Witness:
    feature: int  # the one that follows the fractions most clearly
    sigmas: float  # of all features together, allowing for their number

    @property
    def convincing(self) -> bool:
        return self.sigmas >= WITNESS_SIGMAS


def best_witness(features: Tensor, z: Tensor, cells: Cells) -> Witness:
    """How clearly the features' places, widths and tails follow the fractions, beyond a smooth trend in z."""
    sigmas = []
    for column in features.T:
        values = column.contiguous()
        profile = cells.profile(values)
        if cells.dependence(profile)[0] > LEAST_DEPENDENCE and not is_discrete(values):
            levelled = cells.profile(_without_slope(values, z, cells))
            profile = min(profile, levelled, key=cells.dependence)
        sigmas.append(_sigmas(profile, cells))
    pulls = np.stack(sigmas)
    # One strong witness, or several weaker ones.
    alone = -ndtri_exp(min(np.log(0.5), np.log(2 * pulls.size) + log_ndtr(-pulls.max())))
    return Witness(int(pulls.max(axis=1).argmax()), float(max(0, alone, _together(pulls[:, :2], features))))


def _together(pulls: np.ndarray, features: Tensor) -> float:
    """The sum of squares in sigmas, by Satterthwaite's and by Wilson and Hilferty's approximations.

    Features that are correlated say the same thing twice, and so have fewer degrees of freedom.
    """
    ranks = pd.DataFrame(features[sample_of(len(features), 10_000)].numpy()).rank(pct=True)
    correlations = pd.concat([ranks, (ranks - 0.5).abs()], axis="columns").corr(min_periods=20).fillna(0).to_numpy()
    if not (count := np.trace(correlations)):
        return 0.0
    variance = 2 * (correlations**2).sum() / (9 * count**2)
    return float((np.cbrt((pulls**2).sum() / count) - 1 + variance) / np.sqrt(variance))


def _without_slope(values: Tensor, z: Tensor, cells: Cells) -> Tensor:
    """A plain drift along z is known under the peak too, and should not count as an uncertainty."""
    rows = sample_of(len(values), 500_000)
    known = ~values[rows].isnan().numpy()
    sampled, sampled_z = values[rows].double().numpy()[known], z[rows].double().numpy()[known]
    centre, scale = sampled_z.mean(), sampled_z.std() or 1
    terms = np.c_[(sampled_z - centre) / scale, cells.fractions[cells.of_event[rows]][known], np.ones(known.sum())]
    weighted = terms.T * cells.event_weights[rows].numpy()[known]
    slope = np.linalg.lstsq(weighted @ terms, weighted @ sampled.clip(*np.quantile(sampled, [0.01, 0.99])))[0][0]
    return torch.add(values, z - centre, alpha=-slope / scale)


def _sigmas(profile: Profile, cells: Cells) -> np.ndarray:
    """Of the place, the width and each tail."""
    filled = int(np.count_nonzero(profile.weights))
    if filled < 2:
        return np.zeros(len(profile.means))
    shares = profile.weights / profile.weights.sum()
    z = cells.z - shares @ cells.z
    dependence, noise = cells.dependence(profile)
    # A parabola takes much of a broad peak with it, so a feature that is flat on both sides gets a straight line.
    terms = 3 if dependence > FLAT_SIGMAS * noise else 2
    smooth = np.vander(z / np.abs(z[shares > 0]).max(), min(terms, filled - 1))
    fit = np.linalg.lstsq(smooth * np.sqrt(shares)[:, None], cells.fractions * np.sqrt(shares))[0]
    bump = cells.fractions - smooth @ fit
    if (size := shares @ bump**2) < 1e-14:
        return np.zeros(len(profile.means))
    # Applied to the cells' means, these give the difference between signal and background.
    coefficients = shares * bump / size
    fraction_variance = shares @ (cells.fractions - shares @ cells.fractions) ** 2
    carried = max(0, dependence - max(LEAST_DEPENDENCE, LEAST_SIGMAS * noise))
    systematic = (SLIGHT_SHARE**2 * dependence + CARRIER_SHARE**2 * carried) / fraction_variance
    errors = np.sqrt(profile.variances @ coefficients**2 + systematic).clip(min=1e-12)
    return abs(profile.means @ coefficients) / errors
