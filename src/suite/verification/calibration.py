"""From a distance to a verdict and a probability, as a saved model keeps it. `evidence.py` fits one."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from suite.core.errors import SuiteError

# The rule of three: seeing no false accept among n pairs only shows, at 95%, that the rate is under 3 / n.
FEWEST_EXPECTED_FALSE_ACCEPTS = 3


@dataclass(frozen=True)
class Calibration:
    """The log-odds of a match are zero at `threshold`, and fall along a straight line on either side of it."""

    threshold: float
    near_slope: float
    far_slope: float
    positive_share: float  # the share of matches among all pairs that the probabilities assume
    negatives: list[float]  # sorted distances of negative pairs that the model was not trained on
    shift: float = 0.0  # added to the log-odds, for another share than the fitted one

    def log_odds(self, distances: Tensor) -> Tensor:
        margins = self.threshold - distances.double()
        return margins * torch.where(margins > 0, self.near_slope, self.far_slope) + self.shift

    def probability(self, distances: Tensor) -> Tensor:
        return self.log_odds(distances).sigmoid()

    def assuming(self, positive_share: float) -> Self:
        """Bayes' rule for pairs of which another share match."""
        _require_share("share of positives", positive_share)
        shift = self.shift + _logit(positive_share) - _logit(self.positive_share)
        return replace(self, positive_share=positive_share, shift=shift)

    def even_odds(self) -> float:
        """The distance at which the probability is one half. Below zero, no pair is more likely a match than not."""
        return self.threshold + self.shift / (self.near_slope if self.shift < 0 else self.far_slope)

    def threshold_at(self, false_accept_rate: float) -> float:
        """The largest threshold that a new negative pair passes with at most this probability."""
        _require_share("false-accept rate", false_accept_rate)
        count, needed = len(self.negatives), np.ceil(FEWEST_EXPECTED_FALSE_ACCEPTS / false_accept_rate)
        if count < needed:
            lowest = math.ceil(1e4 * FEWEST_EXPECTED_FALSE_ACCEPTS / max(count, 1)) / 1e4
            remedy = f"The lowest rate that they support is {lowest:g}." if lowest < 1 else "Label more pairs."
            if not count:
                remedy = "Its threshold came from unlabelled pairs; data.positive_share=null holds labelled ones out."
            raise SuiteError(
                f"Too few pairs to support a false-accept rate of {false_accept_rate:g}: that takes {needed:,.0f} "
                f"negative pairs that the model was not trained on, and it has {count:,}. {remedy}"
            )
        # A new distance is equally likely to fall into each of the count + 1 gaps between the known ones.
        first_rejected = torch.tensor(self.negatives[int(false_accept_rate * (count + 1)) - 1])
        return first_rejected.nextafter(torch.tensor(-math.inf)).item()


def _logit(share: float) -> float:
    return math.log(share / (1 - share))


def _require_share(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise SuiteError(f"The {name} is {value:g}, and should lie between 0 and 1: write 0.01 for 1%.")
