"""The trees that `robust_wsc` grows beside its networks, and the weights that join the two."""

from dataclasses import replace

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor

from suite.weak.data.events import BinnedEvents
from suite.weak.guard.drift import like_a_drift
from suite.weak.methods.mixture import BinMixture
from suite.weak.trees.blending import Sum, best_sum
from suite.weak.trees.boosting import Growth, boost
from suite.weak.trees.forest import Blend, Forest
from suite.weak.trees.likelihoods import CountLikelihood, Likelihood, MixtureLikelihood

# Replica r never sees fold r, nor does the series of trees r modulo SERIES.
FOLDS, SERIES = 10, 5
# Repeated events are neighbours, and should share a fold.
BLOCK = 4
# The trees take no more events than this, nor more values.
MOST_EVENTS, MOST_VALUES = 1_000_000, 30_000_000
# A group's count says little, so its trees are smaller and more cautious.
ON_BINS, ON_COUNTS = Growth(), Growth(leaves=4, rate=0.35, input_share=0.3, prior=6, least_events=100, overrun=1.5)
# A part that explains this share of what the other does is as good. Without a peak, trees must be, because they have
# no tilt, and what little they add is then likely to be a drift along z.
LEAST_SHARE = 0.9
# In nats. A part that adds less than this has its weight by chance.
LEAST_GAIN = 2
# Decorrelation leaves z in thin ridges, which trees find and the likelihood rewards. Where the networks are as good,
# the trees then get no more than this share.
CAPPED_SHARE = 0.25


def folds_of(events: BinnedEvents, rows: Tensor) -> Tensor:
    return (events.bins[rows] if events.whole_groups else rows // BLOCK) % FOLDS


class TreePartners:
    def __init__(self, events: BinnedEvents, mixture: BinMixture, noise: Tensor, seed: int) -> None:
        """`noise` is [inputs], in the inputs' own units."""
        rows, chances = _sample(events, mixture)
        self.like_a_drift = (
            events.ordered and len(events.fractions) > 2 and like_a_drift(events.to(torch.device("cpu")))
        )
        self.events = replace(events.subset(rows), weights=events.weights[rows] / chances)
        self.folds = folds_of(events, rows).cpu().numpy()
        inputs, weights, bins = (
            part.cpu().numpy() for part in (self.events.features.T, self.events.weights, self.events.bins)
        )
        pools, fractions, shares = (part.cpu().numpy() for part in (mixture.pool_of, mixture.fractions, mixture.shares))
        self.by_event = MixtureLikelihood.of(pools[bins], weights, fractions.astype(float), shares.astype(float))
        self.by_group: CountLikelihood | None = None
        shaken = noise.cpu().numpy()
        self.decorrelated = bool(shaken.any())
        self.boosted = [boost(inputs, shaken, self.by_event, self.folds % SERIES, SERIES, ON_BINS, seed)]
        if events.whole_groups:
            errors = 0 * events.fractions if events.fraction_errors is None else events.fraction_errors
            self.by_group = CountLikelihood(bins, weights, events.fractions.cpu().numpy(), errors.cpu().numpy())
            folds = np.arange(len(errors)) % SERIES
            self.boosted.append(boost(inputs, shaken, self.by_group, folds, SERIES, ON_COUNTS, seed))

    def usefulness(self, replicas: int) -> Tensor:
        """[replicas, inputs]: an input's gain in the trees that lack the replica's fold, over the average input's."""
        gains = self.boosted[-1].usage + 1e-30
        return torch.from_numpy(gains / gains.mean(axis=1, keepdims=True)).float()[torch.arange(replicas) % SERIES]

    def blend(self, rows: np.ndarray, logits: np.ndarray, ratios: np.ndarray) -> Blend:
        """At `rows` of `events`, from networks that never saw them: the logits, and the tilted ratios [2, rows]."""
        start = logit(self.by_event.signal_share)
        scores = np.stack([logits, *(start + one.held_out[rows] for one in self.boosted)]).astype(float)
        by_event = replace(self.by_event, weights=self.by_event.weights[rows], signal=ratios[0], background=ratios[1])
        chosen = self._by_counts(scores, rows) or self._weighed(scores[:2], by_event)
        kept = [
            replace(tree, values=tree.values * weight)
            for one, weight in zip(self.boosted, chosen.weights[1:], strict=False)
            for tree in one.trees
            if weight > 0
        ]
        return Blend(Forest.of(kept), float(chosen.weights[0]), float(chosen.offset + start * chosen.weights[1:].sum()))

    def _by_counts(self, scores: np.ndarray, rows: np.ndarray) -> Sum | None:
        """A few counts are a noisy judge, so they decide only where their own trees are shown to help."""
        if self.by_group is None:
            return None
        likelihood = self.by_group.of_events(rows)
        gain = best_sum(scores, likelihood).log_likelihood - best_sum(scores[:2], likelihood).log_likelihood
        return self._weighed(scores, likelihood) if gain >= LEAST_GAIN else None

    def _weighed(self, scores: np.ndarray, likelihood: Likelihood) -> Sum:
        """The networks' logits come first."""
        constant, networks, trees, both = (
            best_sum(parts, likelihood) for parts in (scores[:0], scores[:1], scores[1:], scores)
        )
        networks_gain, trees_gain = (part.log_likelihood - constant.log_likelihood for part in (networks, trees))
        as_good = networks_gain >= LEAST_SHARE * trees_gain >= LEAST_GAIN
        if as_good and self.decorrelated and both.weights[1] > CAPPED_SHARE * trees.weights[0]:
            return _mixed(networks, trees, CAPPED_SHARE)
        if both.log_likelihood - trees.log_likelihood >= LEAST_GAIN:
            return networks if self.like_a_drift and trees_gain < LEAST_SHARE * networks_gain else both
        if as_good:
            # The events cannot tell the two apart, and their mean is steadier than either.
            return _mixed(networks, trees, 1 / 2)
        if trees_gain >= LEAST_GAIN:
            return replace(trees, weights=np.r_[0, trees.weights])
        # Nothing is shown to help, and the trees are still the best guess at a faint signal.
        return replace(trees, weights=np.array([0, 1]), offset=0)


def _mixed(networks: Sum, trees: Sum, share: float) -> Sum:
    weights = np.r_[(1 - share) * networks.weights, share * trees.weights]
    return replace(trees, weights=weights, offset=(1 - share) * networks.offset + share * trees.offset)


def _sample(events: BinnedEvents, mixture: BinMixture) -> tuple[Tensor, Tensor]:
    """Rows, and each one's chance of being taken, which is higher in the bins that say more about the class."""
    count, inputs = events.features.shape
    share, rows = min(MOST_EVENTS, MOST_VALUES / inputs) / count, torch.arange(count, device=events.bins.device)
    if share >= 1:
        return rows, torch.ones_like(events.weights)
    importance = mixture.importance()[mixture.pool_of][events.bins]
    chances = (share * importance / importance.mean()).clamp(max=1)
    # Small groups are taken whole, since their fractions hold for no part of them.
    units = events.bins if share * len(events.fractions) >= 1000 and not events.ordered else rows
    taken = (
        torch.rand(int(units.max()) + 1, generator=torch.Generator().manual_seed(0)).to(rows.device)[units] < chances
    )
    return rows[taken], chances[taken]
