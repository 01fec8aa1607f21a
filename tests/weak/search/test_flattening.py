import numpy as np
import pytest

from suite.weak.search.classifier import parabola_terms
from suite.weak.search.flattening import Treatment, changes_abruptly, flattened, still_follow_z

FEATURES = {
    "independent": (lambda noise, mass: noise, Treatment.NONE),
    "constant": (lambda noise, mass: 0 * noise, Treatment.NONE),
    "all missing": (lambda noise, mass: np.nan * noise, Treatment.NONE),
    "shifted": (lambda noise, mass: np.exp(noise) + mass / 20, Treatment.LINES),
    "stretched": (lambda noise, mass: np.exp(noise) * (mass - 80), Treatment.LINES),
    "bent": (lambda noise, mass: noise + ((mass - 130) / 25) ** 2, Treatment.BINS),
    "flag": (lambda noise, mass: 1.0 * (noise > (mass - 130) / 40), Treatment.BINS),
    "missing at high z": (lambda noise, mass: np.where(noise > (150 - mass) / 40, np.inf, noise), Treatment.BINS),
}


@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_gets_the_stiffest_treatment_that_makes_it_flat(draw, spectrum_of, name):
    table, (make, wanted) = draw(events=20_000), FEATURES[name]
    spectrum = spectrum_of(table)
    scores, treatment = flattened(make(table.b.to_numpy(), spectrum.z), spectrum, np.random.default_rng(0))
    assert treatment == wanted
    thirds = np.array_split(scores[spectrum.z.argsort()], 3)
    assert np.ptp([np.mean(third > 1) for third in thirds]) < 0.02


@pytest.mark.parametrize("drift", [0, 1 / 20])
def test_a_strong_peak_in_one_feature_is_not_flattened_away(draw, spectrum_of, drift):
    table = draw(signal=1000, events=20_000)
    spectrum = spectrum_of(table)
    scores, _ = flattened(table.b.to_numpy() + drift * spectrum.z, spectrum, np.random.default_rng(0))
    peak = abs(spectrum.z - 130) < 4
    assert np.mean(scores[peak] > 1) > 2 * np.mean(scores[~peak] > 1)


@pytest.mark.parametrize(("mean", "abrupt"), [(lambda bins: np.sqrt(bins + 5), False), (lambda bins: bins > 8, True)])
def test_a_threshold_is_told_from_a_steep_smooth_change(mean, abrupt):
    rng = np.random.default_rng(0)
    bins = rng.integers(24, size=100_000)
    assert changes_abruptly(rng.normal(mean(bins), 0.5), bins, np.r_[0:8, 12:24]) == abrupt


@pytest.mark.parametrize("turning", [0, 0.2])
def test_a_correlation_that_changes_along_z_is_noticed(turning):
    rng = np.random.default_rng(0)
    places, (first, noise) = rng.uniform(-1, 1, 10_000), rng.normal(size=(2, 10_000))
    correlation = 0.5 + turning * places
    scores = np.array([first, correlation * first + np.sqrt(1 - correlation**2) * noise], np.float32)
    assert still_follow_z(parabola_terms(scores), places) == bool(turning)
