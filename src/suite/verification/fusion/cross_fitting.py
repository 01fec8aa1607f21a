"""Distances of training pairs as they would be had their images been new.

Principal components and a graph know the images that they were fitted on far better than any others, even without
labels. Weights or a threshold taken from those images would suit no new pair.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from suite.verification.fusion.embedding import Spaces
from suite.verification.fusion.groups import folds_of, presumed_identities
from suite.verification.fusion.views import Views, fit_views

FEWEST_VISIBLE = 4
MOST_PARTNERS = 0.25  # the share of the images that a fold may hide beside its own


@dataclass
class CrossFitting:
    described: Spaces
    sample: int  # how many of the first rows may be fitted on
    positives: Tensor
    pairs: Tensor  # those to be scored
    unseen_identities: bool  # whether a fold hides whole identities, and not only images
    directions: int  # how many principal components are kept
    self_training: bool

    @cached_property
    def whole(self) -> Views:
        return self._fit(self.pairs.new_zeros(len(self.described["sketch"]), dtype=torch.bool))

    def out_of_fold(self) -> dict[str, Tensor]:
        """Each view's squared distances, on the CPU. A pair goes to the fold of its first image."""
        pairs, groups = self.pairs, torch.arange(len(self.described["sketch"]), device=self.pairs.device)
        if self.unseen_identities:
            groups = presumed_identities(self.whole.likeness, self.positives)
        folds = folds_of(groups)
        found: dict[str, Tensor] = defaultdict(lambda: torch.empty(len(pairs)))
        for members, hidden in _rounds(folds, pairs):
            for name, squares in self._fit(hidden).squared_distances(pairs[members]).items():
                found[name][members.cpu()] = squares.cpu()
        return dict(found)

    def _fit(self, hidden: Tensor) -> Views:
        (visible,) = torch.where(~hidden[: self.sample])
        if len(visible) < FEWEST_VISIBLE:
            # So few images are all of one fold. Their labels stay hidden, at least.
            visible = torch.arange(self.sample, device=hidden.device)
        positives = self.positives[~hidden[self.positives].any(dim=1)]
        return fit_views(self.described, visible, positives, self.directions, self.self_training)


def _rounds(folds: Tensor, pairs: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Masks of the pairs that one fit scores, and of the images that are hidden from it."""
    first, second = folds[pairs].T
    for fold in first.unique():
        members = first == fold
        hidden = (folds == fold).index_fill_(0, pairs[members].flatten(), True)
        if (hidden & (folds != fold)).sum() <= MOST_PARTNERS * len(folds):
            yield members, hidden
            continue
        # With many pairs an image, the partners would be nearly all images, so they take turns.
        for other in second[members].unique():
            yield members & (second == other), (folds == fold) | (folds == other)
