import numpy as np
import pytest
import torch
from scipy.stats import binom, norm

from suite.weak.data.events import BinnedEvents
from suite.weak.guard.tail import tail_test


def tail_of(scores, bins, fractions, weights=None, ordered=True):
    scores, weights = torch.tensor(scores).float(), torch.ones(len(bins)) if weights is None else torch.tensor(weights)
    events = BinnedEvents(scores[:, None], weights, torch.tensor(bins), torch.tensor(fractions), ordered=ordered)
    return tail_test(scores, events)


def test_an_excess_in_the_tail_is_counted_and_is_nearly_as_significant_as_a_binomial_test_of_it():
    bins = np.r_[np.ones(73, int), np.zeros(22, int), np.arange(31_500) % 2]
    tail = tail_of(np.r_[10 + np.random.default_rng(0).random(95), np.linspace(1, 0, 31_500)], bins, [0, 0.005])
    assert (tail.observed, tail.expected) == pytest.approx((73, 22), abs=0.1)
    assert 4 < tail.sigmas < norm.isf(binom.sf(72, 95, 0.5))


@pytest.mark.parametrize("case", ["narrow peak", "weights by bin", "weights by score", "repeats", "unlike groups"])
def test_background_alone_reaches_two_sigma_no_more_often_than_chance_allows(case):
    sigmas = []
    for seed in range(120):
        rng = np.random.default_rng(seed)
        scores, bins, weights = rng.normal(size=1500), rng.integers(60, size=1500), None
        fractions = 0.1 * (np.arange(60) < 3)
        if case.startswith("weights"):
            weights = np.where(bins < 3, 10.0, 1) if case == "weights by bin" else np.exp(scores)
        elif case == "repeats":
            scores, bins = scores.repeat(4), bins.repeat(4)
        elif case == "unlike groups":
            scores, fractions = scores + rng.normal(size=60)[bins], rng.random(60)
        sigmas.append(tail_of(scores, bins, fractions, weights, ordered=case != "unlike groups").sigmas)
    assert binom.sf((np.array(sigmas) > 2).sum() - 1, len(sigmas), norm.sf(2)) > 0.01


def test_nothing_is_tested_with_one_score_or_one_fraction():
    bins = np.arange(500) % 2
    assert tail_of(np.zeros(500), bins, [0, 0.5]) is None and tail_of(np.arange(500), bins, [0.5, 0.5]) is None


def test_the_summary_sees_a_signal_that_moves_no_mean(events_run, collisions, tmp_path):
    frame = collisions(40_000, signal_share=0.004).assign(a=lambda f: f.a + 3 * f.label).drop(columns="label")
    (tmp_path / "fit.csv").write_text("low,high,fraction\n100,120,0\n120,130,0.02\n130,160,0\n")
    settings = [f"data.fractions='{tmp_path / 'fit.csv'}'", "data.bins=null", "data.features=[a,b]", "method=cwola"]
    lines = dict(events_run(frame, *settings).summary)
    assert float(lines["Best scores"].split()[-2]) > 4 and "Warning" not in lines
