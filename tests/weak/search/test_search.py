"""The whole search, as a user runs it."""

import numpy as np
import pandas as pd
import pytest

from suite import report
from suite.core.errors import SuiteError
from suite.core.runs import runner
from suite.weak.report.dashboard import PANELS
from suite.weak.search.scan import Scan


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """A table -> the overrides of a small search in it. Figures are laid out but not drawn."""
    monkeypatch.setattr(runner, "save_figure", lambda figure, path: path.touch())

    def settings(table, name="events.csv"):
        table.to_csv(tmp_path / name, index=False)
        data = [f"data.files='{tmp_path / name}'", "data.z=mass", "data.features=[a,b,c]"]
        return ["experiment=search", *data, "method.widths=[6]"]

    return settings


@pytest.fixture
def trained_windows(monkeypatch):
    trained, train = [], Scan.train
    monkeypatch.setattr(Scan, "train", lambda scan, window: trained.append(window) or train(scan, window))
    return trained


def test_a_peak_is_found_and_reported_beside_its_pseudo_experiments(train, settings, draw, tmp_path, capsys):
    search = settings(draw(signal=150))
    folder, record = train(*search)
    metrics, summary = record.metrics, dict(record.summary)
    assert metrics["search/position"] == pytest.approx(130, abs=1.5)
    assert metrics["search/local_p"] < metrics["search/global_p"] < 3e-7
    assert metrics["search/observed"] - metrics["search/expected"] == pytest.approx(0.8 * 150 * 0.9, rel=0.3)
    assert "extrapolated" in summary["Global p"] and "freed of a linear drift: a" in summary["Dependence on z"]
    medians = {feature["name"]: feature["medians"][0] for feature in record.curves["features"]}
    assert list(medians)[-1] == "c" and medians["b"] == pytest.approx(1.5, abs=0.15)
    tests = pd.read_csv(folder / "windows.csv")
    assert metrics["search/global_p"] == pytest.approx(len(tests) * tests.local_p.min(), rel=1e-4, abs=0)
    logged = {*metrics, *(f"figures/{path.stem}" for path in folder.glob("*.png"))}
    assert {key for panel in PANELS["Search"] for key in (*panel.keys, panel.x) if key} <= logged

    assert train(*search, "method.pseudo_experiment=1")[1].metrics["search/global_p"] > 0.05
    report.main([str(tmp_path / "runs"), "-o", str(tmp_path / "report")])
    printed = capsys.readouterr().out
    assert "0 of 1" in printed and f"{metrics['search/global_sigma']:.1f} sigma) †" in printed
    assert len(list((tmp_path / "report/figures").glob("search_*.png"))) == 3


def test_finding_nothing_is_a_result_and_repeated_rows_are_no_evidence(train, settings, draw):
    table = draw()
    _, record = train(*settings(table))
    assert record.metrics["search/global_p"] > 0.05 and record.facts["verdict"] == "No significant excess."
    assert "extrapolated" not in dict(record.summary)["Global p"]
    _, thrice = train(*settings(pd.concat([table[::-1]] * 3), "thrice.csv"))
    assert thrice.metrics["search/global_p"] == pytest.approx(record.metrics["search/global_p"])
    assert thrice.metrics["search/observed"] == 3 * record.metrics["search/observed"]


def test_the_summary_names_categories_and_keeps_the_digits_of_a_narrow_spectrum(train, settings, draw):
    table = draw(signal=150)
    table = table.assign(mass=3096 + table.mass / 100, c=np.where(table.b > 1, "forward", "central"))
    _, record = train(*settings(table))
    assert float(record.facts["verdict"].split()[-1].rstrip(".")) == pytest.approx(3097.3, abs=0.02)
    assert record.facts["categories"][0].startswith("c is forward in ")
    assert {feature["name"] for feature in record.curves["features"]} == {"a", "b"}


def test_a_background_that_ripples_gets_no_p_value(train, settings, draw):
    table = draw(events=12_000)
    table["a"] = table.b * np.sin(table.mass / 2.5) + 0.3 * np.random.default_rng(1).normal(size=len(table))
    folder, record = train(*settings(table))
    assert record.unavailable["search/global_p"] == "the sidebands do not close"
    assert not {"search/global_p", "search/local_p"} & set(record.metrics)
    assert "No p-value can be given" in dict(record.summary)["Result"]
    assert "local_p" not in pd.read_csv(folder / "windows.csv")


@pytest.mark.real_data
def test_the_zz_threshold_of_cms_is_no_discovery(train, real_data):
    data = [f"data.files='{real_data}/cms_h4l/ZZTo*.root'", "data.z=Higgs_mass", "data.features=[Z1_pt,Z2_pt,Z2_mass]"]
    _, record = train("experiment=search", *data, "method.widths=[4]")
    assert "search/global_p" in record.unavailable and "Z2_mass" in record.facts["verdict"]


def test_parts_of_a_sweep_train_each_window_once_and_add_up_to_one_run(
    train, settings, draw, tmp_path, trained_windows
):
    search = settings(draw(signal=60, events=3000))
    for part in (0, 2):
        assert train(*search, "method.parts=3", f"method.part={part}")[1].metrics == {}
    in_parts = len(trained_windows)
    collected = train(*search)[1].metrics
    assert 0 < in_parts < len(trained_windows) == len(set(trained_windows))
    assert collected == train(*search, f"paths.runs='{tmp_path / 'elsewhere'}'")[1].metrics


def test_the_numbers_change_only_with_the_revision(train, settings, draw):
    _, record = train(*settings(draw(signal=150, seed=1)))
    assert record.method_source == "1", "A new revision needs its significance pinned here."
    assert record.metrics["search/global_sigma"] == pytest.approx(6.29, rel=0.05), "Raise ScanSettings.revision."


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("data.selection='mass < 104'", "needs 1,000 distinct events"),
        ("data.bins=8", "No window of [6] bins"),
        ("data.bins=500", "up to 200 bins"),
        ("data.features=null", "list the features"),
        ("data.z=null", "Give data.z"),
        ("method.cuts=[0.001]", "No cut in method.cuts"),
        ("method.part=1", "under method.parts=1"),
    ],
)
def test_a_search_that_cannot_work_says_why(attempt, settings, draw, mistake, message):
    try:
        said = attempt(*settings(draw()), mistake).message
    except SuiteError as error:
        said = str(error)
    assert message in said
