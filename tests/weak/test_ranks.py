import numpy as np
import pytest
import torch

from suite.weak.ranks import RankScaling, has_long_tails

NORMAL = np.random.default_rng(0).normal(size=20_000)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_a_long_tail_becomes_the_gaussian_behind_it_in_any_unit(unit):
    values, ranks = torch.tensor(unit * np.exp(3 * NORMAL)).float()[None], RankScaling(1)
    assert has_long_tails(values[0].numpy())
    ranks.fit(values)
    bulk = abs(NORMAL) < 2.5
    assert ranks(values)[0].numpy()[bulk] == pytest.approx(NORMAL[bulk], abs=0.06)
    assert ranks(torch.tensor([[-1e30, 1e30]]))[0].tolist() == pytest.approx([-3.5, 3.5], abs=0.2)


def test_a_value_that_most_events_share_gets_its_middle_rank():
    values, ranks = torch.tensor(np.where(NORMAL > 1.2816, np.exp(NORMAL), 0)).float()[None], RankScaling(1)
    ranks.fit(values)
    assert ranks(torch.zeros(1, 1)).item() == pytest.approx(-0.126, abs=0.01)
    assert ranks(values.sort().values).diff().min() > -1e-6


@pytest.mark.parametrize("values", [NORMAL, np.exp(NORMAL), 1.0 * (NORMAL > 2), np.full(5, np.nan)])
def test_short_tails_and_flags_are_left_alone(values):
    assert not has_long_tails(values)
