import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from iminuit import Minuit
from iminuit.cost import ExtendedUnbinnedNLL
from scipy import stats
from sweights import SWeight

from suite.core.errors import SettingError, SuiteError
from suite.weak.spectrum.histogram import Histogram, Peak, Spectrum
from suite.weak.spectrum.known_peak import RefusedFit, fraction_table
from suite.weak.spectrum.shapes import crystal_ball, double_crystal_ball


def pull(estimate, truth):
    return (estimate.value - truth) / estimate.error


def test_crystal_balls_agree_with_scipy():
    x = np.linspace(-9, 9, 37)
    low, high = (stats.crystalball.pdf(x, alpha, 4) / stats.crystalball.pdf(0, alpha, 4) for alpha in (1.2, 2))
    assert crystal_ball(x, 1.2, 1 / 4) == pytest.approx(low)
    assert double_crystal_ball(x, 1.2, 2, 1 / 4) == pytest.approx(np.where(x < 0, low, high[::-1]))


@given(st.integers(0, 1000), st.integers(100, 3000), st.floats(0.1, 10), st.sampled_from([0, 0.2]))
def test_bins_hold_the_weights_between_their_edges(seed, count, width, negative):
    rng = np.random.default_rng(seed)
    z, weights = rng.beta(2, 4, count) * 100, np.where(rng.random(count) < negative, -1, rng.uniform(0.5, 2, count))
    histogram = Histogram(Spectrum(z, weights), 0, 100, [Peak(30, width)])
    assert histogram.counts == pytest.approx(np.histogram(z, histogram.edges, weights=weights)[0])
    assert histogram.variances == pytest.approx(np.histogram(z, histogram.edges, weights=weights**2)[0])
    assert histogram.binned(histogram.node_widths) == pytest.approx(np.diff(histogram.edges))
    assert (histogram.counts > 0).all() and histogram.total == pytest.approx(weights.sum())


def test_yields_and_errors_agree_with_an_unbinned_fit(masses, fit_of):
    def density(z, signal, background, mean, width, slope):
        falling = stats.truncexpon.pdf(z, 60 / slope, 100, slope)
        return signal + background, signal * stats.norm.pdf(z, mean, width) + background * falling

    z = masses(800, 5000)
    minuit = Minuit(ExtendedUnbinnedNLL(z, density), 800, 5000, 125, 2, 40).migrad().hesse()
    yields = fit_of(z).yields()
    for name in ("signal", "background"):
        assert getattr(yields, name).value == pytest.approx(minuit.values[name], abs=0.3 * minuit.errors[name])
        assert getattr(yields, name).error == pytest.approx(minuit.errors[name], rel=0.05)
    slopes = np.array([yields.background.value, -yields.signal.value]) / len(z) ** 2
    assert yields.purity.error == pytest.approx(np.sqrt(slopes @ np.array(minuit.covariance)[:2, :2] @ slopes), 0.05)


def test_weighted_yields_have_unit_pulls_and_their_fits_even_p_values(masses, fit_of):
    pulls, p_values = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        z = masses(rng.poisson(2000), rng.poisson(10_000), seed)
        fit = fit_of(z, 1e-3 * rng.choice([-1, 1, 3], len(z), p=[0.1, 0.7, 0.2]), least_p_value=0)
        pulls.append(pull(fit.yields().signal, 2000 * 1.2e-3))
        p_values.append(fit.best.p_value)
    assert abs(np.mean(pulls)) < 0.45 and 0.7 < np.std(pulls) < 1.3
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_the_choice_of_shapes_finds_tails_that_a_gaussian_misses(masses, fit_of):
    tailed = 125 + 1.5 * np.random.default_rng(0).standard_t(4, 15_000)
    z = np.r_[tailed := tailed[abs(tailed - 130) < 30], masses(0)]
    with pytest.raises(RefusedFit, match="is poor"):
        fit_of(z)
    fit = fit_of(z, signal_shape=None, background_shape=None)
    assert fit.tried == 60 and abs(pull(fit.yields().signal, len(tailed))) < 2.5
    assert fit.yields().signal.error > fit.best.first_yield(fit.low, fit.high)[1]


def test_in_a_pure_sample_no_background_takes_the_peaks_place(masses, fit_of):
    fit = fit_of(masses(3000, 15), background_shape=["exponential", "exp_quadratic"])
    assert fit.significance > 30 and fit.yields().signal == pytest.approx((3000, 55), abs=12)


@pytest.mark.parametrize(
    "spoil",
    [np.round, lambda z: np.r_[z, 0, 1e6], lambda z: np.r_[z[: len(z) // 2], z[len(z) // 2 :].clip(100.4, 1e3)][::-1]],
    ids=["rounded", "strays", "spoilt end"],
)
def test_rounding_strays_and_a_spoilt_end_leave_the_yield(masses, fit_of, spoil):
    clean, fit = fit_of(masses()), fit_of(spoil(masses()))
    assert abs(pull(fit.yields().signal, clean.yields().signal.value)) < 0.5


def test_a_distant_structure_narrows_the_range_unless_bins_fix_it(masses, fit_of):
    z = np.r_[masses(), np.random.default_rng(1).normal(155, 1, 2000)]
    fit = fit_of(z)
    assert fit.high < 150 and abs(pull(fit.yields().signal, 2000)) < 3
    with pytest.raises(RefusedFit, match=r"is poor.*miss most at 15[45]"):
        fit_of(z, bins=[100, 120, 130, 160])
    named = fit_of(z, peaking_background=155)
    assert named.high > 159 and named.expected(np.array([100, 160]))[2] == pytest.approx(2000, rel=0.1)


@pytest.mark.parametrize(
    ("signal", "settings", "error", "message"),
    [
        (0, {}, RefusedFit, "no significant peak near 124"),
        (2000, {"peak": 145}, RefusedFit, "145"),
        (2000, {"peak": 0.125}, SettingError, "Check its unit"),
        (2000, {"signal_shape": "gaus"}, SettingError, "Did you mean 'gauss'"),
        (2000, {"peaking_yield": (5, 1)}, SettingError, "give exactly one"),
        (2000, {"signal_shape": "absent.csv"}, SuiteError, "No file matches"),
    ],
)
def test_a_fit_that_cannot_be_trusted_says_why(masses, fit_of, signal, settings, error, message):
    with pytest.raises(error, match=message):
        fit_of(masses(signal), **settings)


def test_too_few_values_of_z_are_refused(masses, fit_of):
    with pytest.raises(SuiteError, match="too few values"):
        fit_of((masses() / 20).round() * 20)


def test_templates_of_events_and_of_bins_give_the_yield_with_their_own_noise(masses, fit_of, tmp_path):
    def fitted(simulated):
        pd.DataFrame({"mass": masses(20_000, 0, 1)}).to_parquet(tmp_path / "signal.parquet")
        counts, edges = np.histogram(masses(0, simulated, 2), 120, (100, 160))
        pd.DataFrame({"low": edges[:-1], "high": edges[1:], "count": counts}).to_csv(tmp_path / "bins.csv")
        shapes = {"signal_shape": str(tmp_path / "signal.parquet"), "background_shape": str(tmp_path / "bins.csv")}
        return fit_of(masses(), **shapes).yields().signal

    precise, noisy = fitted(1_000_000), fitted(10_000)
    assert abs(pull(precise, 2000)) < 3 and abs(pull(noisy, 2000)) < 3 and noisy.error > 1.3 * precise.error
    pd.DataFrame({"mass": masses(500, 0) * 1000}).to_csv(tmp_path / "mev.csv")
    with pytest.raises(SuiteError, match=r"mev\.csv is empty from 100"):
        fit_of(masses(), signal_shape=str(tmp_path / "mev.csv"))


def test_a_background_that_peaks_under_the_signal_is_taken_off_by_its_known_yield(masses, fit_of, tmp_path):
    pd.DataFrame({"mass": masses(50_000, 0, 1)}).to_parquet(twin := tmp_path / "twin.parquet")
    with pytest.raises(RefusedFit, match=r"give data\.peaking_yield"):
        fit_of(masses(3000), peaking_background=str(twin))
    whole = fit_of(masses(3000)).yields().signal
    signal = fit_of(masses(3000), peaking_background=str(twin), peaking_yield=(1000, 100)).yields().signal
    assert signal.value == pytest.approx(whole.value - 1000, abs=50)
    assert signal.error == pytest.approx(np.hypot(whole.error, 100), rel=0.1)


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
def test_fractions_match_the_truth_and_sweights_the_library(masses, fit_of):
    z = masses()
    fit = fit_of(z)
    table = fraction_table(fit, None)
    signal, total = (np.histogram(part, table.edges)[0] for part in (z[:2000], z))
    assert table.fractions == pytest.approx(signal / total, abs=0.04) and total.sum() == len(z)

    yields = [fit.yields().signal.value, fit.yields().background.value]
    steps, densities = fit.curves
    shapes = [lambda x, part=part: np.interp(x, steps, part / np.trapezoid(part, steps)) for part in densities]
    theirs = SWeight(z, shapes, yields, [(fit.low, fit.high)], method="summation", verbose=False, checks=False)
    ours = np.interp(z, *fit.sweight_curve())
    assert ours == pytest.approx(theirs.get_weight(0, z), abs=0.01) and ours.sum() == pytest.approx(yields[0])
