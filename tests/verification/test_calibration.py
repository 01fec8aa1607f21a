import numpy as np
import pytest
import torch
from scipy.special import expit

from suite.core.errors import SuiteError
from suite.verification.evaluation.evidence import Evidence
from suite.verification.evaluation.metrics import probability_metrics
from suite.verification.scored_pairs import ScoredPairs

GRID = torch.linspace(3, 7, 21)


def draw(count, share, seed=0):
    """Positives around 4 and negatives around 6, so that the log-likelihood ratio is 2 (5 - distance)."""
    rng = np.random.default_rng(seed)
    same = rng.permutation(np.arange(count) < share * count)
    return ScoredPairs(torch.tensor(rng.normal(np.where(same, 4, 6)), dtype=torch.float32), torch.tensor(same))


def posterior(share):
    return expit(2 * (5 - GRID.numpy()) + np.log(share / (1 - share)))


@pytest.mark.parametrize(("labelled", "declared"), [(0.5, None), (0.2, None), (0.5, 0.2)])
def test_labelled_pairs_give_the_true_posterior_at_the_recorded_share(labelled, declared):
    calibration = Evidence(declared, draw(10_000, labelled)).calibration()
    assert calibration.positive_share == pytest.approx(declared or labelled)
    assert calibration.probability(GRID).numpy() == pytest.approx(posterior(declared or labelled), abs=0.04)


@pytest.mark.parametrize("by_chance", [0.0, 0.1])
def test_unlabelled_pairs_give_it_too(by_chance):
    paired, swapped = draw(20_000, 0.5).distances.numpy(), draw(20_000, by_chance, seed=1).distances.numpy()
    calibration = Evidence(0.5, None, paired, swapped, few_identities=by_chance > 0).calibration()
    assert calibration.probability(GRID).numpy() == pytest.approx(posterior(0.5), abs=0.05)


def test_another_share_follows_bayes_rule_and_moves_the_threshold():
    rare = Evidence(None, draw(10_000, 0.5)).calibration().assuming(0.01)
    assert rare.probability(GRID).numpy() == pytest.approx(posterior(0.01), abs=0.04)
    for calibration in (rare, rare.assuming(0.9)):
        assert calibration.probability(torch.tensor([calibration.even_odds()])).item() == pytest.approx(0.5, abs=1e-5)


def test_a_few_pairs_without_an_error_give_no_certainty():
    distances = torch.tensor([1.0] * 8 + [2.0] * 8)
    probability = Evidence(None, ScoredPairs(distances, distances < 2)).calibration().probability(distances)
    assert probability[[0, -1]].tolist() == pytest.approx([0.9, 0.1], abs=0.01)


def test_the_threshold_at_a_false_accept_rate_keeps_that_rate_on_new_pairs():
    new = draw(20_000, 0, seed=1000).distances
    thresholds = [Evidence(None, draw(198, 0.5, seed)).calibration().threshold_at(0.05) for seed in range(60)]
    assert np.mean([(new <= threshold).double().mean() for threshold in thresholds]) == pytest.approx(0.05, abs=0.008)


def test_too_few_negatives_for_a_rate_are_told_with_the_lowest_rate_that_works():
    calibration = Evidence(None, draw(140, 0.5)).calibration()
    with pytest.raises(SuiteError, match=r"takes 300 negative pairs.*it has 70\. The lowest .* is 0\.0429"):
        calibration.threshold_at(0.01)
    assert sum(distance <= calibration.threshold_at(0.0429) for distance in calibration.negatives) == 2


def test_log_loss_and_calibration_error_match_their_definitions():
    scored = draw(500, 0.5)
    log_odds, same = (5 - scored.distances).double(), scored.same.numpy()
    probability = expit(log_odds.numpy())
    bins = (probability * 10).astype(int)
    gap = sum(abs((probability - same)[bins == index].sum()) for index in range(10)) / 500
    loss = -np.log(np.where(same, probability, 1 - probability)).mean()
    assert probability_metrics(log_odds, scored.same) == pytest.approx({"log_loss": loss, "calibration_error": gap})
