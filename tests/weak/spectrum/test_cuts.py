import numpy as np
import pytest
from scipy.special import expit

from suite.weak.evaluation.cut_table import with_error
from suite.weak.evaluation.peak import cut_rows, cut_warnings
from suite.weak.spectrum.cuts import best_cut, judged, scan_cuts, score_keeping


@pytest.fixture(scope="module")
def scored(masses, fit_of):
    z, signal = masses(), np.arange(22_000) < 2000
    return fit_of(z), z, np.ones(len(z)), expit(np.random.default_rng(1).normal(2 * signal)), signal


def test_each_cut_gives_its_true_yields_and_the_best_is_truly_best(scored):
    fit, z, weights, scores, signal = scored
    cuts, under = scan_cuts(fit, z, weights, scores), (fit.window[0] < z) & (z < fit.window[1])
    true_merits = []
    for cut, row in zip(cuts, cut_rows(cuts), strict=True):
        passing = scores >= row["score"]
        truth = {"signal": signal @ (1 * passing), "background": ~signal @ (1 * passing)}
        truth |= {"purity": signal[passing].mean(), "peak_purity": signal[passing & under].mean()}
        assert all(abs(row[name] - value) < 3 * row[f"{name}_error"] for name, value in truth.items())
        true_merits.append(signal[passing & under].sum() / np.sqrt((passing & under).sum()))
        assert cut.expected_significance == pytest.approx(true_merits[-1], rel=0.1)
    assert len(cuts) >= 5 and best_cut(cuts) is cuts[np.argmax(true_merits)]
    assert not cut_warnings(judged(cuts, 0.001, sculpted=False))

    assert best_cut(judged(cuts, 0.001, sculpted=True)).score == 0
    refused = judged(cuts, np.nextafter(best_cut(cuts).fit.best.p_value, 1), sculpted=False)
    assert best_cut(refused).score != best_cut(cuts).score and "poor fit" in cut_warnings(refused)[0][1]


@pytest.mark.parametrize("scores", [np.random.default_rng(2).random(22_000), np.full(22_000, 0.3)])
def test_a_score_that_knows_nothing_is_best_left_uncut(scored, scores):
    fit, z, weights, *_ = scored
    assert best_cut(scan_cuts(fit, z, weights, scores)).score == 0


def test_a_score_that_has_learnt_the_mass_has_no_best_cut(scored):
    fit, z, weights, *_ = scored
    scores = expit(np.random.default_rng(3).normal(2 * np.exp(-((z - 125) ** 2) / 8)))
    cuts = judged(scan_cuts(fit, z, weights, scores), 0.001, sculpted=False)
    whole, *others = cut_rows(cuts)
    assert whole["best"] and {row["doubt"] for row in others} == {"sculpted"}
    assert "sculpts the background" in cut_warnings(cuts)[0][1]


def test_a_cut_has_as_few_digits_as_keep_its_share():
    even = np.linspace(0, 1, 10_001)
    assert score_keeping(even, 0.3) == 0.7 and score_keeping(1 - even / 1e4, 0.3) == 0.99997


def test_a_yield_is_printed_to_its_errors_second_digit():
    printed = [with_error(*pair) for pair in [(21715.3, 1310.4), (24.53, 1.48), (1.234e-9, 2.2e-10)]]
    assert printed == ["21,715 ± 1,310", "24.5 ± 1.5", "1.23e-09 ± 2.2e-10"]
