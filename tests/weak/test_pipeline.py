import statistics
from pathlib import Path

import pytest
import torch
from sklearn.metrics import roc_auc_score

import suite
from suite.core.errors import SuiteError
from suite.core.runs.record import NOT_ENOUGH_DATA, PENDING, read_record
from suite.core.runs.tracking import Tracker
from suite.weak import WSC
from suite.weak.data.toy import Toy
from suite.weak.report.dashboard import PANELS

SHORT = ["data.events=3000", "replicas=2", "trainer.max_epochs=2"]


def test_thirty_replicas_reach_the_reports_aucs_and_the_saved_model_repeats_them(train):
    _, fsc = train("experiment=toy_fsc")
    folder, wsc = train("experiment=toy_wsc")
    aucs = wsc.replicas["test/auc"]
    assert fsc.metrics["test/auc"] == pytest.approx(0.991, abs=0.002)
    assert len(aucs) == 30 and statistics.mean(aucs) >= 0.9821 and 0 < statistics.stdev(aucs) <= 0.0065
    assert wsc.metrics == pytest.approx({name: statistics.median(v) for name, v in wsc.replicas.items()}, abs=1e-6)
    assert [curve[-1] for curve in wsc.curves["accuracy"]] == wsc.replicas["test/accuracy"]

    model, held_out = suite.load(folder), Toy().split.held_out
    assert roc_auc_score(held_out.labels, model.logits(held_out.features)[7]) == pytest.approx(aucs[7], abs=1e-6)
    assert model(held_out.features).shape == (10000,) and model.feature_names == ["x1", "x2"]


@pytest.mark.parametrize("budget", ["quick", "paper"])
def test_sorting_the_signal_leaves_fscs_result_identical(train, budget):
    plain, sorted_ = (
        train("experiment=toy_fsc", *SHORT, f"budget={budget}", f"data.signal_sorted={s}") for s in (0, 0.9)
    )
    for name in ("auc", "accuracy", "rejection", "significance_improvement", "sculpting", "sculpting_loose"):
        assert plain[1].replicas[f"test/{name}"] == sorted_[1].replicas[f"test/{name}"]


def test_the_conditional_adversary_removes_the_sculpting_that_wsc_learns(train):
    run = ["data.signal_sorted=0.9", "data.background_sorted=0.9", "replicas=5"]
    wsc, conditional = (train(f"experiment=toy_{name}", *run)[1].metrics for name in ("wsc", "conditional_wsc"))
    assert conditional["test/sculpting_loose"] < wsc["test/sculpting_loose"] / 3 and conditional["test/auc"] > 0.94


def test_each_form_of_the_adversary_brings_its_own_beta(configure):
    plain, by_name = (configure(f"experiment=toy_{name}_wsc")["method"] for name in ("adversarial", "conditional"))
    by_option = configure("experiment=toy_adversarial_wsc", "method.adversary=conditional")["method"]
    assert plain["beta"] != by_option["beta"]
    assert by_option | {"name": "conditional_wsc"} == by_name


def test_a_figure_needs_ten_held_out_events_of_each_class(train):
    few, enough = (train("experiment=toy_wsc", *SHORT, f"data.events={events}")[1] for events in (450, 500))
    assert "test/accuracy" not in few.metrics and few.unavailable["test/auc"] == NOT_ENOUGH_DATA
    assert few.summary[-1] == [
        "Test AUC",
        "not enough data: 9 signal and 36 background events, and each class needs 10",
    ]
    assert "test/auc" in enough.metrics


def test_epoch_zero_is_the_accuracy_of_the_untrained_networks(train):
    _, record = train("experiment=toy_wsc", *SHORT)
    split = Toy(events=3000).split
    torch.manual_seed(0)
    classifier = WSC.for_data(Toy(events=3000), replicas=2, hidden=[50]).classifier
    right = (classifier.logits(split.held_out.features) > 0) == split.held_out.labels
    assert record.curves["untrained_accuracy"] == pytest.approx(right.double().mean(dim=1).tolist(), abs=1e-4)


def test_an_encoder_option_that_nothing_reads_is_an_invalid_setting(attempt):
    outcome = attempt("experiment=toy_wsc", *SHORT, "+encoder.dropout=0.5")
    assert outcome.message == "The classifier has no option encoder.dropout."
    assert read_record(Path(outcome.folder) / PENDING).facts == {"invalid_setting": True}


def test_mixed_precision_and_clipping_by_value_train(train):
    clipped = ["trainer.gradient_clip_val=0.1", "+trainer.gradient_clip_algorithm=value"]
    _, record = train("experiment=toy_conditional_wsc", *SHORT, "trainer.precision=bf16-mixed", *clipped)
    _, plain = train("experiment=toy_conditional_wsc", *SHORT)
    assert record.hardware["precision"] == "bf16-mixed" and record.replicas != plain.replicas
    assert record.metrics["test/auc"] > plain.metrics["test/auc"] - 0.02


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.bins=1", "same signal fraction, 0.2"),
        ("replicas=0", "replicas=0 is not valid"),
        ("encoder.hidden=50", "encoder.hidden=50 is not valid"),
        ("trainer.limit_train_batches=0", "no training step"),
    ],
)
def test_a_bad_setting_fails_with_its_reason(attempt, override, message):
    outcome = attempt("experiment=toy_wsc", *SHORT, override)
    assert outcome.status == "failed" and message in outcome.message and "traceback" not in outcome.message


@pytest.mark.parametrize("override", ["data.signal_sorted=90", "data.batch_events=0", "data.events=5"])
def test_a_bad_data_setting_is_refused_by_name(attempt, override):
    with pytest.raises(SuiteError, match=f"{override} is not valid"):
        attempt("experiment=toy_wsc", override)


def test_every_dashboard_panel_shows_something_that_runs_log(train, monkeypatch):
    logged = set()

    def log_result(self, record, figures):
        logged.update(record.metrics, record.settings)
        logged.update([f"facts/{name}" for name in record.facts], [f"figures/{name}" for name in figures])

    monkeypatch.setattr(Tracker, "log_epoch", lambda self, point: logged.update(point))
    monkeypatch.setattr(Tracker, "log_result", log_result)
    train(
        "experiment=toy_adversarial_wsc",
        *SHORT,
        "data.events=20000",
        "data.background_sorted=1",
        "trainer.max_epochs=1",
    )
    train("experiment=toy_wsc", *SHORT)
    _, tuning = train("experiment=toy_wsc", *SHORT, "data.tuning=true")
    assert all(name.startswith("val/") for name in tuning.metrics)
    # The runs of a peak and of a search check their own sections.
    sections = [panels for title, panels in PANELS.items() if title not in ("Known peak", "Search")]
    shown = {key for panels in sections for panel in panels for key in (*panel.keys, panel.x) if key}
    assert shown - logged == set()
