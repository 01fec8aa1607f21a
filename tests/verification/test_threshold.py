import math

import numpy as np
import pytest

from suite.verification.threshold import choose_threshold


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_unlabelled_pairs_are_accepted_at_the_declared_share(share):
    distances = np.random.default_rng(0).random(1000)
    assert (distances <= choose_threshold(distances, None, share)).mean() == share


@pytest.mark.parametrize("share", [None, 0.2])
def test_held_out_pairs_give_the_bayes_cut_for_the_declared_share(share):
    same = np.arange(20_000) % 2 == 0
    distances = np.random.default_rng(0).normal(np.where(same, 4, 6))
    prior = share or 0.5
    assert choose_threshold(distances, same, share) == pytest.approx(5 + math.log(prior / (1 - prior)) / 2, abs=0.1)


def test_separated_classes_are_cut_in_the_middle_of_the_gap():
    distances = np.array([0.1, 0.1, 0.1, 1.1, 1.1, 1.1])
    assert choose_threshold(distances, distances < 1, 0.5) == pytest.approx(0.6, abs=0.01)
