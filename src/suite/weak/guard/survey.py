"""What the training events show before any network trains: which features carry z, and how to prepare them."""

from collections.abc import Collection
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
from suite.weak.ranks import has_long_tails

# In units of the range that holds all but 0.2% of a feature's values: inputs are clipped this far beyond that range,
CLIP_MARGIN = 0.5
# and an event counts as far outside when it lies this far beyond the most extreme training event.
KNOWN_MARGIN = 0.25
# Decorrelated, each value of a discrete feature would move with z and spell it out. With a weaker dependence on z than
# this it is kept as it is, and else left out.
TOLERATED_DEPENDENCE = 0.1
# With a rank correlation above this, a feature is all but a copy of z, and only the spline's error would be left of it.
COPY_CORRELATION = 0.99
# Of a column of categories, no more than these get an input each, and none with fewer events.
MOST_LEVELS, FEWEST_A_LEVEL = 64, 10


class Survey:
    def __init__(self, events: BinnedEvents, z: Tensor) -> None:
        self.events = events.without_labels()
        self.z = z
        self.peaked = events.ordered and has_peak(events)
        self.with_gaps = events.features.sum(dim=0).isnan().nonzero()[:, 0].tolist()
        # Groups have no z that a feature could carry.
        self.carriers = z_carriers(enumerate(events.features.T), self.cells) if events.ordered else {}
        # Those whose being missing carries z, as a third jet's does.
        gaps = ((number, events.features[:, number].isnan().float()) for number in self.with_gaps)
        self.gap_carriers = z_carriers(gaps, self.cells) if events.ordered else {}

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.events, self.z)

    @cached_property
    def witness(self) -> Witness:
        return best_witness(self.events.features, self.z, self.cells)

    def preparation(
        self,
        decorrelate: bool,
        missing: float | None,
        z_range: Tensor,
        ranks: bool = False,
        categories: Collection[int] = (),
    ) -> Preparation:
        features = self.events.features
        sample = features[sample_of(len(features))]
        # Without a peak, the signal-poor bins lie at one end, and say too little of the background elsewhere.
        treated, gaps = (self.carriers, self.gap_carriers) if decorrelate and self.peaked else ({}, {})
        discrete = {number for number in treated if number in categories or is_discrete(features[:, number])}
        # The filled-in values would show where the gaps are, so the feature goes with its flag.
        telling_gaps = {number for number in gaps if gaps[number] > TOLERATED_DEPENDENCE}
        changed = {number for number in treated if treated[number] > TOLERATED_DEPENDENCE or number not in discrete}
        decorrelated = sorted(changed | telling_gaps)
        # A network sees the median in each gap, which narrows the bulk.
        filled = torch.where(sample.isnan(), sample.nanmedian(dim=0).values, sample)
        numbers = [number for number in range(features.shape[1]) if number not in categories]
        ranked = [number for number in numbers if ranks and has_long_tails(filled[:, number].numpy())]
        levels = [[n, code] for n in sorted({*categories} - {*decorrelated}) for code in _common_codes(sample[:, n])]
        preparation = Preparation(features.shape[1], missing, self.with_gaps, decorrelated, ranked, levels)
        preparation.flag_values[:, 0] = torch.tensor([number not in telling_gaps for number in self.with_gaps])

        pieces = [_extremes(piece) for piece in features.split(CHUNK)]
        least, most = _extremes(torch.cat(pieces)).nan_to_num()
        quantiles = sample.nanquantile(torch.tensor([0.001, 0.5, 0.999]), dim=0)
        low, median, high = quantiles.nan_to_num()
        # A rare flag has no range between those quantiles.
        low, high = torch.where(high > low, torch.stack([low, high]), torch.stack([least, most]))
        span = torch.stack([low - high, high - low])
        preparation.clip_range[..., 0] = torch.stack([low, high]) + CLIP_MARGIN * span
        preparation.known_range[:, :-1, 0] = torch.stack([least, most]) + KNOWN_MARGIN * span
        preparation.known_range[:, -1, 0] = z_range
        # Codes have no order, so only their flags reach the classifier.
        preparation.clip_range[:, list(categories)] = 0
        if preparation.ranks is not None:
            preparation.ranks.fit(sample[:, ranked].T)
        preparation.fill.copy_(preparation.reined_in(median[:, None]))
        preparation.fill[decorrelated] = 0
        if decorrelated:
            copies = {number for number in treated if self._is_copy(number)}
            fit_decorrelation(preparation, self.events, self.z, left_out=discrete | copies | telling_gaps)
        return preparation

    def z_dependence(self, preparation: Preparation) -> Tensor:
        """For each of the network's inputs, the dependence on z that was removed from it."""
        dependence = torch.zeros(preparation.features + len(preparation.marked) + len(preparation.levels))
        dependence[preparation.decorrelated] = torch.tensor(
            [self.carriers.get(n, 0.0) for n in preparation.decorrelated]
        )
        return dependence

    def _is_copy(self, feature: int) -> bool:
        rows = sample_of(len(self.z))
        correlation = spearmanr(self.events.features[rows, feature].numpy(), self.z[rows].numpy(), nan_policy="omit")
        return abs(correlation.statistic) > COPY_CORRELATION


def _common_codes(values: Tensor) -> list[int]:
    counts = values[values >= 0].long().bincount()
    return [
        code
        for code in counts.argsort(descending=True, stable=True)[:MOST_LEVELS].tolist()
        if counts[code] >= FEWEST_A_LEVEL
    ]


def _extremes(features: Tensor) -> Tensor:
    """[2, features], which is NaN for a feature with no value."""
    least, most = features.nan_to_num(torch.inf).amin(dim=0), features.nan_to_num(-torch.inf).amax(dim=0)
    return torch.where(least <= most, torch.stack([least, most]), torch.nan)
