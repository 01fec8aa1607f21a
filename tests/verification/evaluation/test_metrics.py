import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from suite.verification.evaluation.metrics import accuracy_interval, forgery_metrics, verification_metrics
from suite.verification.scored_pairs import ScoredPairs


@given(st.integers(0, 1000), st.integers(1, 60), st.integers(1, 250), st.sampled_from([0.01, 1, 300]))
def test_metrics_match_counting_by_hand(seed, positive_count, negative_count, scale):
    rng = np.random.default_rng(seed)
    # Rounding makes ties, and the scale puts distances far outside 0..1.
    positives, negatives = (
        (np.abs(rng.normal(mean, 1, count)).round(1) * scale).astype(np.float32)
        for mean, count in ((2, positive_count), (3, negative_count))
    )
    total = positive_count + negative_count
    scored = ScoredPairs(torch.from_numpy(np.r_[positives, negatives]), torch.arange(total) < positive_count)
    figures = verification_metrics(scored, 2.55 * scale, None)

    def accuracy(cut):
        return ((positives <= cut).sum() + (negatives > cut).sum()) / total

    cuts = [-1, *positives, *negatives]
    assert figures["accuracy"] == pytest.approx(accuracy(2.55 * scale))
    assert figures["oracle_accuracy"] == pytest.approx(max(map(accuracy, cuts)))
    assert figures["auc"] == pytest.approx(
        np.mean([(p < negatives) + (p == negatives) / 2 for p in positives]), abs=1e-6
    )
    rates = [((negatives <= cut).mean(), (positives > cut).mean()) for cut in cuts]
    closest = min(abs(far - frr) for far, frr in rates)
    assert any(figures["eer"] == pytest.approx((a + r) / 2, abs=1e-6) for a, r in rates if abs(a - r) < closest + 1e-6)
    for percent in (1, 10):
        allowed = [
            (positives <= cut).mean() for cut in cuts if 100 * (negatives <= cut).sum() <= percent * negative_count
        ]
        expected = pytest.approx(max(allowed)) if percent * negative_count >= 100 else None
        assert figures[f"tar_at_far_{percent}"] == expected


def test_pairs_of_one_kind_have_an_accuracy_and_nothing_else():
    figures = verification_metrics(ScoredPairs(torch.tensor([0.1, 0.9]), torch.tensor([True, True])), 0.5, None)
    assert {name: value for name, value in figures.items() if value is not None} == {"accuracy": 0.5}


def test_resampling_identities_covers_the_truth_where_resampling_pairs_does_not():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(30), 30)
    identities = torch.from_numpy(np.stack([people, people], axis=1))
    covered = np.zeros(2)
    for _ in range(40):
        correct = rng.random(900) < rng.beta(1.6, 0.4, 30)[people]
        covered += [low <= 0.8 <= high for low, high in (accuracy_interval(correct, ids) for ids in (identities, None))]
    assert covered[0] >= 35
    assert covered[1] <= 28


def test_a_perfect_score_still_has_an_interval():
    low, high = accuracy_interval(np.ones(50, dtype=bool), torch.arange(100).view(50, 2))
    assert (low, high) == pytest.approx((50 / (50 + 1.96**2), 1), abs=1e-4)


def test_too_few_identities_give_no_interval():
    assert accuracy_interval(np.arange(200) % 5 > 0, torch.arange(400).view(200, 2) % 9) is None


def test_forgeries_are_ranked_against_the_genuine_positives_only():
    genuine = ScoredPairs(torch.tensor([0.1, 0.4, 0.0, 9.0]), torch.tensor([True, True, False, False]))
    figures = forgery_metrics(genuine, torch.tensor([0.2, 0.6, 0.7, 0.8]), threshold=0.5)
    assert (figures["forgery_far"], figures["forgery_auc"]) == (0.25, 7 / 8)
