"""Fractions that a drift of the background could pass for."""

import numpy as np
import pandas as pd
import pytest

from suite.core.runs.record import RESULT, read_record

PLACES = np.linspace(0, 1, 12)
SHAPES = {
    "rising": 0.02 + 0.58 * PLACES,
    "falling": 0.6 - 0.58 * PLACES,
    "curved": 0.6 * PLACES**5,
    "step": 0.5 * (PLACES > 0.6),
    "valley": 2 * (PLACES - 0.5) ** 2,
    "rippled": 0.1 + 0.5 * PLACES + 0.06 * (-1) ** np.arange(12),
}


@pytest.fixture
def run(events_run, tmp_path):
    def run(fractions, *settings, drift=0.12, signal=False, along=None):
        rng = np.random.default_rng(0)
        mass = rng.uniform(100, 160, 20_000)
        share = fractions[(mass - 100).astype(int) // 5]
        label = signal & (rng.random(len(mass)) < share)
        trend = share if along is None else along[(mass - 100).astype(int) // 5]
        tau = rng.normal(0.6, 0.15, len(mass)) + drift * trend / np.ptp(fractions) + 0.3 * label
        edges = np.arange(100, 161, 5)
        pd.DataFrame({"low": edges[:-1], "high": edges[1:], "fraction": fractions}).to_csv(tmp_path / "fit.csv")
        frame = pd.DataFrame({"mass": mass, "tau": tau, "label": label.astype(int)})
        return events_run(frame, f"data.fractions='{tmp_path / 'fit.csv'}'", "data.features=tau", *settings)

    return run


@pytest.mark.parametrize("shape", SHAPES)
def test_without_truth_the_default_stops_and_names_the_statement_that_it_needs(run, shape):
    outcome = run(SHAPES[shape], along=SHAPES["rising" if shape == "rippled" else shape])
    assert outcome.status == "failed" and "data.independent=true" in outcome.message


def test_one_empty_bin_at_the_end_does_not_make_a_peak_of_a_slope(events_run, collisions, tmp_path):
    frame = collisions(20_000, signal_share=0).assign(a=lambda f: f.a + f.mass / 80)
    edges, fractions = [*range(100, 156, 5), 159.5, 160], [*SHAPES["rising"], 0]
    pd.DataFrame({"low": edges[:-1], "high": edges[1:], "fraction": fractions}).to_csv(tmp_path / "fit.csv")
    outcome = events_run(frame, f"data.fractions='{tmp_path / 'fit.csv'}'", "data.bins=null", "data.features=a")
    assert outcome.status == "failed" and "data.independent=true" in outcome.message


@pytest.mark.parametrize(("drift", "signal"), [(0.12, False), (0.12, True), (0.04, False)])
def test_truth_that_shows_a_drift_stops_the_run(run, drift, signal):
    outcome = run(SHAPES["rising"], "data.label=label", drift=drift, signal=signal)
    assert outcome.status == "failed" and "the truth shows that tau depends on mass" in outcome.message


def test_truth_catches_features_that_drift_only_together(events_run, collisions):
    frame = collisions(20_000, signal_share=0).assign(b=lambda f: f.a + (f.mass - 130) / 400)
    frame["label"] = (np.random.default_rng(1).random(len(frame)) < (frame.mass - 100) / 100).astype(int)
    outcome = events_run(frame, "data.label=label", "data.features=[a,b]", "method=cwola", "trainer.max_epochs=8")
    assert "is not met, as the truth shows for the score" in dict(outcome.summary)["Assumption"]
    assert read_record(outcome.folder / RESULT).facts["false_peak_risk"]


def test_truth_that_shows_no_drift_lets_it_finish_with_an_implied_auc(run):
    metrics = read_record(run(SHAPES["rising"], "data.label=label", drift=0, signal=True).folder / RESULT).metrics
    assert metrics["test/implied_auc"] == pytest.approx(metrics["test/auc"], abs=0.06) and metrics["test/auc"] > 0.9


@pytest.mark.parametrize("setting", ["data.independent=true", "method=wsc", "method=cwola"])
def test_a_run_that_finishes_gives_no_reassurance_that_it_could_not_check(run, setting):
    outcome = run(SHAPES["rising"], setting)
    record, lines = read_record(outcome.folder / RESULT), dict(outcome.summary)
    assert all("not checked" in lines[label] for label in ("Assumption", "Carry z", "Sideband sculpting"))
    assert lines["Implied AUC"].startswith("not shown") and set(record.metrics) == {"test/tail_sigmas"}
    assert record.facts["sculpted"] is None and record.facts["false_peak_risk"] is (
        setting.startswith("method") or None
    )


@pytest.mark.parametrize(
    ("features", "truth", "shown"),
    [("[a,b]", [], True), ("[a,proxy]", [], False), ("[a,rising]", ["data.label=label"], False)],
)
def test_under_a_peak_the_implied_auc_is_shown_only_where_its_assumption_passes(
    events_run, collisions, tmp_path, features, truth, shown
):
    frame = collisions(12_000).assign(
        rising=lambda f: f.b - f.label + 2 * f.mass.between(120, 130), a=lambda f: f.a - f.label
    )
    edges = range(100, 161, 5)
    fractions = frame.groupby(pd.cut(frame.mass, edges), observed=True).label.mean().to_numpy()
    pd.DataFrame({"low": edges[:-1], "high": edges[1:], "fraction": fractions}).to_csv(tmp_path / "fit.csv")
    outcome = events_run(
        frame, f"data.fractions='{tmp_path / 'fit.csv'}'", f"data.features={features}", "method=wsc", *truth
    )
    assert ("test/implied_auc" in read_record(outcome.folder / RESULT).metrics) == shown
    assert dict(outcome.summary)["Implied AUC"].startswith("not shown") != shown
