"""A table of fractions that claims a peak where the events hold background alone."""

import numpy as np
import pandas as pd
import pytest

import suite
from suite.core.runs.record import RESULT, read_record


def peaked_table(folder, edges, fractions):
    pd.DataFrame({"low": edges[:-1], "high": edges[1:], "fraction": fractions}).to_csv(folder / "fit.csv", index=False)
    return f"data.fractions='{folder / 'fit.csv'}'"


@pytest.fixture
def claimed(tmp_path):
    return peaked_table(tmp_path, range(100, 161, 5), [0, 0, 0, 0.12, 0.58, 0.58, 0.12, 0, 0, 0, 0, 0])


def share_in_the_peak(folder, background):
    """Of the top tenth of the background's scores, over that of all background."""
    scores, inside = suite.load(folder)(background).numpy(), background.mass.between(120, 130)
    return inside[scores > np.quantile(scores, 0.9)].mean() / inside.mean()


def test_wsc_manufactures_the_peak_and_says_so_and_the_default_refuses(events_run, collisions, claimed):
    background, run = collisions(signal_share=0), [claimed, "data.label=label", "data.weight=w"]
    wsc = events_run(background, *run, "method=wsc")
    facts = read_record(wsc.folder / RESULT).facts
    assert share_in_the_peak(wsc.folder, background) > 3
    assert facts["false_peak_risk"] and facts["sculpted"] and list(facts["z_carriers"]) == ["proxy"]
    assert "would sculpt a false peak" in dict(wsc.summary)["Warning"]
    assert dict(wsc.summary)["Sideband sculpting"].startswith("SCULPTED")

    default = events_run(background, *run)
    assert default.status == "failed" and not (default.folder / "model.safetensors").exists()
    assert "false peak" in default.message and "proxy can give mass away" in default.message


def test_features_that_give_z_away_only_together_are_caught_after_training(events_run, collisions, claimed):
    frame = collisions(8000, signal_share=0).assign(b=lambda f: f.a + (f.mass - 130) / 200)
    outcome = events_run(frame, claimed, "data.features=[a,b]", "trainer.max_epochs=8")
    assert outcome.status == "failed" and "give mass away together" in outcome.message


def test_fractions_that_only_rise_are_refused_where_the_score_learns_z(events_run, collisions, tmp_path):
    rising = peaked_table(tmp_path, range(100, 161, 5), np.linspace(0, 0.1, 12))
    outcome = events_run(collisions(signal_share=0), rising, "data.features=[a,b,proxy]", "data.independent=true")
    assert outcome.status == "failed" and "false peak" in outcome.message and "independent" not in outcome.message


@pytest.mark.parametrize(
    ("slope", "bump", "blur"), [(0.3, 0.05, 0), (0.3, 0.05, 40), (0.05, 0.01, 40), (0.3, 0.12, 40), (0.3, 0.12, 120)]
)
def test_a_slope_with_a_bump_is_refused_also_where_the_sidebands_show_nothing(
    events_run, collisions, tmp_path, slope, bump, blur
):
    frame = collisions(12_000, signal_share=0).assign(proxy=lambda f: f.proxy + blur * f.b)
    z = np.arange(102.5, 160, 5)
    fractions = slope * (z - 100) / 60 + bump * np.exp(-(((z - 128) / 7) ** 2))
    outcome = events_run(frame, peaked_table(tmp_path, range(100, 161, 5), fractions), "data.features=[a,proxy]")
    assert outcome.status == "failed" and "false peak" in outcome.message


@pytest.mark.parametrize(
    "shape",
    [lambda z: 0.05 * np.exp(-(((z - 106) / 8) ** 2)), lambda z: 0.1 * (1 - np.exp((100 - z) / 15))],
    ids=["peak at the low end", "turn-on"],
)
def test_small_false_fractions_on_a_falling_spectrum_are_refused(events_run, collisions, tmp_path, shape):
    frame = collisions(30_000, signal_share=0)
    falling = frame[np.random.default_rng(1).random(len(frame)) < np.exp((100 - frame.mass) / 15)]
    claimed = peaked_table(tmp_path, range(100, 161, 5), shape(np.arange(102.5, 160, 5)))
    outcome = events_run(falling, claimed, "data.features=[a,b,proxy]")
    assert outcome.status == "failed" and "false peak" in outcome.message


def test_networks_that_give_all_events_one_score_are_no_result(events_run, collisions, claimed):
    outcome = events_run(collisions().assign(a=1.0), claimed, "data.features=a", "trainer.max_epochs=1")
    assert outcome.status == "failed" and "gives every event the same score" in outcome.message
    assert "Check the fractions and the features" in outcome.message


def test_with_real_signal_the_default_trains_without_truth_and_leaves_the_background_flat(
    events_run, collisions, claimed
):
    outcome = events_run(collisions().drop(columns="label"), claimed, "data.features=[a,b,proxy]")
    record, lines = read_record(outcome.folder / RESULT), dict(outcome.summary)
    assert share_in_the_peak(outcome.folder, collisions(signal_share=0, seed=1)) < 1.5
    assert lines["Carry z"] == "proxy (decorrelated)" and "Warning" not in lines and "Test AUC" not in lines
    assert "bins, mass 100 to 115 and 135 to 160 (" in lines["Sideband sculpting"]
    assert (
        record.facts["sculpted"] is False and not record.facts["false_peak_risk"] and record.facts["replica_spread"] > 0
    )
    assert set(record.metrics) == {"test/tail_sigmas", "test/sideband_sculpting"}
    assert record.curves["fractions"]["predicted"] == pytest.approx(record.facts["fractions"], abs=0.25)


def test_truth_beside_a_table_of_fractions_changes_no_score_and_fsc_needs_it(events_run, collisions, claimed):
    frame, run = collisions(), [claimed, "data.features=[a,b,proxy]", "trainer.max_epochs=2"]
    blind, informed = (events_run(frame, *run, *truth) for truth in ([], ["data.label=label"]))
    assert suite.load(blind.folder)(frame).equal(suite.load(informed.folder)(frame))
    assert read_record(informed.folder / RESULT).metrics["test/auc"] > 0.85
    assert "trains on truth labels" in events_run(frame, *run, "method=fsc").message


@pytest.mark.real_data
@pytest.mark.parametrize("features", [[], ["data.features=[theta_star,Phi,Phi1,theta1,theta2,Z1_mass,Z2_mass]"]])
def test_on_cms_the_default_refuses_background_alone_and_trains_with_the_signal(
    attempt, train, real_data, tmp_path, features
):
    run = ["experiment=cms_robust_wsc", f"paths.data='{real_data}'", "replicas=1", "trainer.max_epochs=8", *features]
    _, real = train(*run)
    assert real.metrics["test/auc"] > 0.7 and real.metrics["test/sculpting_loose"] < 0.1

    alone = [f"data.files='{real_data}/cms_h4l/ZZTo*.root'", "data.signal_files=null", "data.background_files=null"]
    outcome = attempt(*run, *alone, peaked_table(tmp_path, real.facts["edges"], real.facts["fractions"]))
    assert outcome.status == "failed" and "false peak" in outcome.message and "Z2_mass" in outcome.message
