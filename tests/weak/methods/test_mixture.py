import math
from dataclasses import replace

import pytest
import torch

from suite.weak.methods.mixture import POOLS, BinMixture

MIXED = [(5, 40), (30, 10), (12, 12), (2, 25)]


def test_the_likelihoods_gradient_is_that_of_finite_differences(events_in):
    events = events_in(*MIXED, weighted=True)
    mixture = BinMixture(events, torch.tensor([1.0, 2, 4, 9]).double()).double()
    inputs = torch.randn(2, 3, len(events.bins), generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    assert torch.autograd.gradcheck(
        lambda outputs: mixture.log_likelihood(outputs[:, 0], outputs[:, 1:], events.bins), inputs.requires_grad_()
    )


def test_the_likelihood_is_the_mixture_written_as_loops(events_in):
    events, centres = events_in(*MIXED, weighted=True), [1.0, 2, 4, 9]
    outputs = torch.randn(1, 3, len(events.bins), generator=torch.Generator().manual_seed(0))
    found = BinMixture(events, torch.tensor(centres)).log_likelihood(outputs[:, 0], outputs[:, 1:], events.bins)[0]

    def spectrum(side, tilt=0):
        counts = [float(events.weights[side & (events.bins == k)].sum()) for k in range(4)]
        mean = sum(n * z for n, z in zip(counts, centres, strict=True)) / sum(counts)
        width = math.sqrt(sum(n * (z - mean) ** 2 for n, z in zip(counts, centres, strict=True)) / sum(counts))
        tilted = [n * math.exp(tilt * (z - mean) / width) for n, z in zip(counts, centres, strict=True)]
        return [n / sum(tilted) for n in tilted]

    for value, (logit, first, second), k in zip(found, outputs[0].T, events.bins, strict=True):
        score = logit.sigmoid()
        mixture = score * spectrum(events.labels, first)[k] + (1 - score) * spectrum(~events.labels, second)[k]
        assert value == pytest.approx(math.log(mixture / spectrum(events.weights > 0)[k]), abs=1e-3)


def test_a_fraction_with_a_large_error_says_nothing_and_one_with_a_small_error_stays(events_in):
    events = replace(events_in(*MIXED), fraction_errors=torch.tensor([0.001, 0.001, 0.001, 50]))
    mixture = BinMixture(events, torch.arange(4.0))
    assert mixture.fractions[:3] == pytest.approx(events.fractions[:3], abs=1e-3)
    assert mixture.ratios[:, 3] == pytest.approx([1, 1], abs=1e-3) and mixture.reliability[3] < 1e-3


def test_many_groups_are_pooled_by_their_fractions_and_keep_their_information(events_in):
    events = events_in(*[(signal, 200 - signal) for signal in range(1, 200, 2)])
    pooled, whole = (BinMixture(replace(events, ordered=kept), torch.arange(100.0)) for kept in (False, True))
    assert len(pooled.fractions) == POOLS and pooled.pool_of.diff().min() >= 0
    assert pooled.fractions[pooled.pool_of] == pytest.approx(events.fractions, abs=0.03)
    assert pooled.information == pytest.approx(whole.information.item(), rel=0.01)
