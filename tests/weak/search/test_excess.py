import numpy as np
import pytest
from scipy.stats import hypergeom, norm
from sklearn.linear_model import LogisticRegression

from suite.weak.search.conclusion import Conclusion, global_sigma, local_sigma_for
from suite.weak.search.excess import Counts, excesses_of, logistic_fit
from suite.weak.search.windows import Window, windows_over

PLACES, TOTAL, WINDOW = np.linspace(-1, 1, 40), np.full(40, 10_000), Window(18, 22)


def counts_of(passed, follows_z=False):
    return Counts(np.asarray(passed, float), TOTAL.astype(float), np.ones(40), PLACES, follows_z)


def excess_of(*bands, window=WINDOW, follows_z=False):
    return excesses_of(window, range(len(bands)), [counts_of(band, follows_z) for band in bands])[-1]


def peak(height, centre=19.5, width=1.2):
    return height * np.exp(-((np.arange(40) - centre) ** 2) / 2 / width**2)


def test_the_fit_is_a_logistic_regression():
    passed, design = (
        np.random.default_rng(0).binomial(TOTAL, 0.1 + 0.05 * PLACES),
        np.vander(PLACES, 3, increasing=True),
    )
    reference = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10)
    reference.fit(np.tile(design, (2, 1)), np.arange(80) < 40, np.r_[passed, TOTAL - passed])
    assert logistic_fit(passed, TOTAL, design).coefficients == pytest.approx(reference.coef_[0], abs=1e-4)


@pytest.mark.parametrize(("outside", "inside"), [(1, 4), (1, 9), (20, 35), (500, 560)])
def test_with_level_sidebands_the_significance_is_that_of_fishers_exact_test(outside, inside):
    passed = np.full(40, outside)
    passed[18:22] = inside
    excess = excess_of(passed)
    exact = hypergeom.sf(4 * inside - 1, 280_000, 24 * outside + 4 * inside, 40_000)
    assert excess.sigma == pytest.approx(norm.isf(exact), abs=0.06)
    expected, covariance = excess.background(np.arange(18, 22))
    assert expected.sum() == pytest.approx(4 * outside, rel=1e-3)
    assert covariance.sum() == pytest.approx(24 * outside * (1 - outside / 10_000) / 6**2, rel=0.01)


@pytest.mark.parametrize(("slope", "bend"), [(0, 0), (1, 0), (0.5, -2)])
def test_smooth_backgrounds_give_no_more_small_p_values_than_chance(slope, bend):
    rng, shape = np.random.default_rng(0), np.exp(slope * PLACES + bend * PLACES**2)
    draws = ([rng.binomial(TOTAL, rate * shape) for rate in (2e-4, 5e-3)] for _ in range(200))
    sigmas = np.array([excess_of(*bands, follows_z=bool(bend)).sigma for bands in draws])
    assert (sigmas > norm.isf(0.1)).sum() <= 26 and sigmas.max() < 3.3
    assert slope or sigmas.std() == pytest.approx(1, abs=0.15)


def test_a_step_beside_the_window_is_no_excess():
    assert excess_of(np.where(np.arange(40) < 18, 100, 160)).sigma < 0.5


def test_few_pure_events_are_not_lost_among_many():
    pure, loose = 1 + peak(12), 400 + peak(12)
    assert excess_of(pure, loose).sigma > 4 > 2 > excess_of(pure + loose).sigma


@pytest.mark.parametrize(
    ("passed", "obstacle"),
    [
        (200 + peak(150), False),
        (200 + peak(5000, width=2), False),
        (200 + 40 * np.sin(12 * PLACES), True),
        (200 + peak(250, 8) + peak(250) + peak(250, 31), True),
    ],
    ids=["a peak", "a peak whose tails reach the sidebands", "ripples", "three peaks"],
)
def test_a_p_value_is_given_only_where_the_sidebands_close(passed, obstacle):
    windows = windows_over(TOTAL, [4, 8])
    conclusion = Conclusion([excesses_of(window, [0.02], [counts_of(passed)]) for window in windows], lambda _: [])
    assert bool(conclusion.obstacle) == obstacle
    if not obstacle:
        assert conclusion.global_sigma > 5 and conclusion.largest.window.start <= 19 < conclusion.largest.window.stop


def test_the_global_p_value_is_the_chance_that_any_test_reaches_the_local_one():
    assert norm.sf(global_sigma(3, 300)) == pytest.approx(1 - norm.cdf(3) ** 300)
    assert norm.logsf(global_sigma(50, 300)) == pytest.approx(norm.logsf(50) + np.log(300))
    assert global_sigma(local_sigma_for(5, 300), 300) == pytest.approx(5)
