"""The report, on the committed studies and on runs that went wrong."""

import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from suite.core.report.grid import Strong
from suite.core.report.output import free_name
from suite.core.report.results import load_records
from suite.weak.report.sections import sections
from suite.weak.report.series import SIGNAL

EXPERIMENTS = Path(__file__).parents[3] / "experiments"
NO_RESULT = {"metrics": {}, "replicas": {}, "curves": {}, "facts": {}, "unavailable": {}}
# From the first recorded point above one of the 8,000 background events.
ROC_RANGE = pytest.approx((0.000133, 1))
STUDIES = ["correlation", "background", "beta", "order", "table1", "whole-bins", "beta-tuning"]


@cache
def committed(study):
    return load_records([EXPERIMENTS / f"weak-{study}" / "results.csv"])


def tables(found):
    return {table.name: table for section in found for table in section.tables}


def figures(found):
    return {name: figure for section in found for name, figure in section.figures.items()}


def run_of(method):
    """Its uncorrelated run."""
    return next(r for r in committed("correlation") if r.settings["method.name"] == method and not r.settings[SIGNAL])


def without(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}


def changed(record, settings, **fields):
    return replace(record, settings=record.settings | settings, **fields)


def test_the_correlation_study_gives_the_reports_seven_figures_with_medians_and_quartiles():
    records = committed("correlation")
    drawn = figures(sections(records))
    assert [name.split("_")[0] for name in sorted(drawn)] == [f"fig{number}" for number in range(1, 8)] + ["roc"]
    assert len(drawn["fig3_wsc_training"].axes[0].lines) == 30

    wsc = sorted(
        (r for r in records if r.settings["method.name"] == "wsc"), key=lambda r: r.facts["signal_correlation"]
    )
    points, _, (bars,) = next(c for c in drawn["fig6_auc"].axes[0].containers if c.get_label() == "WSC")
    assert list(points.get_xdata()) == [record.facts["signal_correlation"] for record in wsc]
    assert list(points.get_ydata()) == pytest.approx([record.metrics["test/auc"] for record in wsc], abs=1e-6)
    assert bars.get_segments()[-1][:, 1] == pytest.approx(np.quantile(wsc[-1].replicas["test/auc"], [0.25, 0.75]))


def test_all_studies_together_give_every_committed_figure_and_keep_budgets_apart():
    found = sections([record for study in STUDIES for record in committed(study)])
    names = {free_name(name, []) for name in figures(found)}
    rocs = {"roc_toy-quick-budget-data-tuning-false", "roc_toy-paper-budget"}
    assert (
        names == {p.stem for study in STUDIES for p in EXPERIMENTS.glob(f"weak-{study}/figures/*.png")} - {"roc"} | rocs
    )
    assert len({section.title for section in found}) == len(found)
    assert sum(section.title.startswith("Weak supervision") for section in found) == 3


def test_each_default_beta_is_the_one_that_its_tuning_chose(configure):
    rows = tables(sections(committed("beta-tuning")))["weak_beta_cost"].rows
    chosen = [float(row[1]) for row in rows if isinstance(row[1], Strong)]
    assert chosen == [configure(f"experiment=toy_{m}_wsc")["method"]["beta"] for m in ("adversarial", "conditional")]


def test_failed_runs_and_missing_figures_are_named(train):
    _, tiny = train("experiment=toy_wsc", "data.events=20", "replicas=1", "trainer.max_epochs=1")
    failed = replace(tiny, status="failed", **NO_RESULT)
    other_seed, other_method = (
        replace(failed, settings=tiny.settings | s) for s in ({"seed": 1}, {"method.name": "x"})
    )
    wsc, unknown = tables(sections([tiny, other_seed, other_method]))["weak_merit"].rows
    assert wsc[2:4] == ["1", "1, 1 failed"] and "not enough data" in wsc[-1]
    assert unknown[:5] == ["x", "uncorrelated", "0", "0, 1 failed", "failed"]


@pytest.mark.parametrize("status", ["failed", "unfinished"])
def test_a_run_that_stopped_before_its_settings_were_checked_breaks_nothing(status):
    good = run_of("conditional_wsc")
    keys = [key for key in good.settings if key != "seed"]
    stopped = [changed(good, {key: v}, status=status, **NO_RESULT) for key in keys for v in ("O.9", None, [1])]
    rows = [row for s in sections([good, *stopped]) for t in s.tables if t.name == "weak_auc" for row in t.rows]
    assert {row[1] for row in rows} == {"uncorrelated"}
    assert [row[2:5] for row in rows if status not in row] == [["1", "30", "0.9916"]]


def test_differences_from_wsc_are_paired_by_seed_and_one_seed_gives_no_verdict():
    def over_seeds(method, aucs, settings=()):
        seeds = ({"seed": seed, **dict(settings)} for seed in range(3))
        return [changed(run_of(method), s, metrics={"test/auc": auc}) for s, auc in zip(seeds, aucs, strict=False)]

    wscs = over_seeds("wsc", [0.7, 0.8, 0.6]) + over_seeds("wsc", [0.5, 0.5, 0.5], {"method.learning_rate": 1})
    found = tables(sections(wscs + over_seeds("fsc", [0.75, 0.86, 0.64]) + over_seeds("adversarial_wsc", [0.6])))
    control = "WSC method.learning_rate=0.075"
    assert found["weak_differences"].rows == [
        ["FSC", "uncorrelated", control, "+0.05000 [+0.02516, +0.07484] (3) better"],
        ["WSC + adversary", "uncorrelated", control, "-0.10000 (1) no interval"],
    ]
    assert [row[2:4] for row in found["weak_auc"].rows] == [["3", "90"]] * 3 + [["1", "30"]]


def test_a_rejection_with_no_passing_background_is_a_lower_bound():
    clean = {"test/auc": [1], "test/rejection": [8000], "test/background_passing": [0]}
    record = replace(run_of("wsc"), replicas=clean)
    assert tables(sections([record]))["weak_merit"].rows[0][5] == "at least 8000"


def test_a_title_shows_the_datas_hash_only_where_no_setting_tells_two_sets_apart():
    def titles(*others):
        return [section.title for section in sections([run_of("wsc"), *others]) if section.in_terminal]

    toy = "Weak supervision (toy, quick budget"
    other = changed(run_of("wsc"), {"data.name": "cms"}, fingerprint="abcdef12")
    assert titles(other) == ["Weak supervision (cms, quick budget)", f"{toy})"]
    assert f"{toy}, data abcdef)" in titles(replace(run_of("wsc"), fingerprint="abcdef12"))


def test_the_figures_share_a_scale_start_untrained_zoom_and_stop_at_one_event():
    drawn = figures(sections(committed("correlation")))
    (wsc, strip), (fsc, _) = drawn["fig3_wsc_training"].axes, drawn["fig4_fsc_training"].axes
    assert wsc.get_ylim() == fsc.get_ylim() and wsc.get_ylim()[0] > 0.9
    assert [list(line.get_xydata()[0]) for line in strip.lines] == [
        [0, value] for value in run_of("wsc").curves["untrained_accuracy"]
    ]
    whole, zoomed = (axes.get_ylim() for axes in drawn["fig6_auc"].axes)
    assert whole[0] < 0.982 and 0.99 < zoomed[0] < 0.9906 and 0.9918 < zoomed[1] < 0.992
    assert "interquartile" in drawn["fig5_accuracy"].legends[0].get_title().get_text()
    assert drawn["roc"].axes[0].get_xlim() == ROC_RANGE


def test_runs_without_epoch_zero_are_drawn_and_the_drawn_variant_is_named():
    wsc = [
        replace(r, curves=without(r.curves, "untrained_accuracy"), facts=without(r.facts, "held_out_background"))
        for r in committed("correlation")
        if r.settings["method.name"] == "wsc"
    ]
    drawn = figures(sections(wsc + [changed(record, {"method.learning_rate": 1}) for record in wsc]))
    (axes,) = drawn["fig3_wsc_training"].axes
    assert axes.get_title() == "WSC method.learning_rate=0.075, uncorrelated" and axes.lines[0].get_xdata()[0] == 1
    alone = figures(sections(wsc[:1]))
    assert alone["roc"].axes[0].get_xlim() == ROC_RANGE


def test_the_report_and_the_dashboard_need_no_pytorch():
    code = "import sys, suite.weak.report.sections, suite.weak.report.dashboard; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_conditional_adversary_has_the_lead_in_accuracy_that_the_claims_page_states():
    accuracy = {
        (r.settings["method.name"], r.settings[SIGNAL]): r.metrics["test/accuracy"] for r in committed("correlation")
    }
    leads = [accuracy["conditional_wsc", tenths / 10] - accuracy["wsc", tenths / 10] for tenths in range(10)]
    assert (min(leads), max(leads)) == pytest.approx((0.00055, 0.00325))


def test_on_real_data_each_auc_stands_beside_its_sculpting_and_the_gap_is_that_of_the_same_features():
    records = [record for record in committed("real") if record.settings["data.name"] == "cms"]
    found = sections(records)
    table = tables(found)["weak_auc"]

    def median(method, name="auc"):
        return np.median([r.replicas[f"test/{name}"] for r in records if r.settings["method.name"] == method])

    row = dict(zip(table.header, next(row for row in table.rows if row[0] == "Robust WSC"), strict=True))
    wsc, fsc = median("decorrelated_wsc"), median("decorrelated_fsc")
    assert row["Median AUC"] == f"{median('robust_wsc'):.4f}"
    assert row["Sculpting"].split()[0] == f"{median('robust_wsc', 'sculpting_loose'):.3f}"
    assert row["Gap closed"] == f"{(median('robust_wsc') - wsc) / (fsc - wsc):.0%}"
    assert set(figures(found)) >= {"roc", "spectra"}


def test_errors_in_the_fractions_are_drawn_as_one_curve_for_each_method():
    drawn = figures(
        sections([record for record in committed("fraction-noise") if record.settings["data.name"] == "cms"])
    )
    curves = drawn["fraction_noise"].axes[0].containers
    assert [list(curve[0].get_xdata()) for curve in curves] == [[0, 0.1, 0.3]]


def test_a_run_without_truth_is_reported_by_its_checks():
    record = next(record for record in committed("robust-signal") if "test/implied_auc" in record.metrics)
    record = changed(record, {"data.z": "z"})
    kept = ("test/implied_auc", "test/sideband_sculpting")
    blind = replace(
        record, **{field: {key: getattr(record, field)[key] for key in kept} for field in ("metrics", "replicas")}
    )
    (section,) = sections([replace(blind, curves={})])
    assert section.in_terminal and section.tables[0].rows[0][2] == f"{record.metrics['test/implied_auc']:.3f}"


def test_a_refused_run_is_called_failed_and_a_title_names_no_unset_key():
    record = next(record for record in committed("real") if record.settings["method.name"] == "robust_wsc")
    refused = changed(record, {"data.weight": None, "data.selection": "pt>1"}, status="failed", **NO_RESULT)
    found = sections([changed(refused, {"data.weight": "w", "data.selection": None}), refused])
    assert [section.title.split(", ")[-1] for section in found] == ["data.selection=pt>1)", "data.weight=w)"]
    assert found[0].tables[0].rows[0][2:6] == ["failed"] * 4


def test_robust_wsc_keeps_within_a_thousandth_of_fsc_at_every_signal_correlation():
    aucs = {(r.settings["method.name"], r.settings[SIGNAL]): r.metrics["test/auc"] for r in committed("robust-signal")}
    assert max(aucs["fsc", share] - aucs["robust_wsc", share] for share in (0, 0.5, 0.9)) < 0.001
