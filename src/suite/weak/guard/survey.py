"""What the training events show before any network trains: which features carry z, and how to prepare them."""

from functools import cached_property

import torch
from scipy.stats import spearmanr
from torch import Tensor

from suite.weak.data.base import CHUNK
from suite.weak.data.events import BinnedEvents
from suite.weak.guard.decorrelation import fit_decorrelation
from suite.weak.guard.sidebands import Cells, has_peak, is_discrete, sample_of, z_carriers
from suite.weak.guard.witness import Witness, best_witness
from suite.weak.preparation import Preparation

# In units of the range that holds all but 0.2% of a feature's values: inputs are clipped this far beyond that range,
CLIP_MARGIN = 0.5
# and an event counts as far outside when it lies this far beyond the most extreme training event.
KNOWN_MARGIN = 0.25
# Decorrelated, each value of a discrete feature would move with z and spell it out. With a weaker dependence on z than
# this it is kept as it is, and else left out.
TOLERATED_DEPENDENCE = 0.1
# With a rank correlation above this, a feature is all but a copy of z, and only the spline's error would be left of it.
COPY_CORRELATION = 0.99


class Survey:
    def __init__(self, events: BinnedEvents, z: Tensor) -> None:
        self.events = events.without_labels()
        self.z = z
        self.peaked = has_peak(events)
        self.cells = Cells(events, z)
        self.carriers = z_carriers(enumerate(events.features.T), self.cells)
        self.with_gaps = events.features.sum(dim=0).isnan().nonzero()[:, 0].tolist()
        # Those whose being missing carries z, as a third jet's does.
        self.gap_carriers = z_carriers(((n, events.features[:, n].isnan().float()) for n in self.with_gaps), self.cells)

    @cached_property
    def witness(self) -> Witness:
        return best_witness(self.events.features, self.z, self.cells)

    def preparation(self, decorrelate: bool, missing: float | None, z_range: Tensor) -> Preparation:
        features = self.events.features
        # Without a peak, the signal-poor bins lie at one end, and say too little of the background elsewhere.
        treated, gaps = (self.carriers, self.gap_carriers) if decorrelate and self.peaked else ({}, {})
        discrete = {number for number in treated if is_discrete(features[:, number])}
        # The filled-in values would show where the gaps are, so the feature goes with its flag.
        telling_gaps = {number for number in gaps if gaps[number] > TOLERATED_DEPENDENCE}
        changed = {number for number in treated if treated[number] > TOLERATED_DEPENDENCE or number not in discrete}
        decorrelated = sorted(changed | telling_gaps)
        preparation = Preparation(features.shape[1], missing, self.with_gaps, decorrelated)
        preparation.flag_values[:, 0] = torch.tensor([number not in telling_gaps for number in self.with_gaps])

        pieces = [_extremes(piece) for piece in features.split(CHUNK)]
        least, most = _extremes(torch.cat(pieces)).nan_to_num()
        quantiles = features[sample_of(len(features))].nanquantile(torch.tensor([0.001, 0.5, 0.999]), dim=0)
        low, median, high = quantiles.nan_to_num()
        # A rare flag has no range between those quantiles.
        low, high = torch.where(high > low, torch.stack([low, high]), torch.stack([least, most]))
        span = torch.stack([low - high, high - low])
        preparation.clip_range[..., 0] = torch.stack([low, high]) + CLIP_MARGIN * span
        preparation.known_range[:, :-1, 0] = torch.stack([least, most]) + KNOWN_MARGIN * span
        preparation.known_range[:, -1, 0] = z_range
        preparation.fill[:, 0] = median
        preparation.fill[decorrelated] = 0
        if decorrelated:
            copies = {number for number in treated if self._is_copy(number)}
            fit_decorrelation(preparation, self.events, self.z, left_out=discrete | copies | telling_gaps)
        return preparation

    def z_dependence(self, preparation: Preparation) -> Tensor:
        """For each of the network's inputs, the dependence on z that was removed from it."""
        dependence = torch.zeros(preparation.features + len(preparation.marked))
        dependence[preparation.decorrelated] = torch.tensor(
            [self.carriers.get(n, 0.0) for n in preparation.decorrelated]
        )
        return dependence

    def _is_copy(self, feature: int) -> bool:
        rows = sample_of(len(self.z))
        correlation = spearmanr(self.events.features[rows, feature].numpy(), self.z[rows].numpy(), nan_policy="omit")
        return abs(correlation.statistic) > COPY_CORRELATION


def _extremes(features: Tensor) -> Tensor:
    """[2, features], which is NaN for a feature with no value."""
    least, most = features.nan_to_num(torch.inf).amin(dim=0), features.nan_to_num(-torch.inf).amax(dim=0)
    return torch.where(least <= most, torch.stack([least, most]), torch.nan)
