from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.backends.backend_agg import FigureCanvasAgg

import suite
from suite import predict
from suite.core.errors import SuiteError
from suite.core.runs import runner
from suite.core.runs.record import RESULT, read_record
from suite.weak.evaluation.figures import fractions_figure, performance_figure, spectrum_figure
from suite.weak.evaluation.peak_figures import peak_figures
from suite.weak.metrics import ScoredEvents, jensen_shannon
from suite.weak.report.dashboard import PANELS
from suite.weak.report.sections import sections

SETTINGS = ["data.z=mass", "data.peak=124", "data.signal_shape=gauss", "data.background_shape=linear"]
SHORT = ["budget=quick", "replicas=2", "trainer.max_epochs=2", "trainer.accelerator=cpu", "data.features=[a,b]"]


@pytest.fixture(scope="module")
def peak_run(configure, tmp_path_factory):
    def peak_run(frame, *overrides):
        folder = tmp_path_factory.mktemp("peak")
        frame.to_parquet(folder / "events.parquet")
        places = [f"data.files='{folder / 'events.parquet'}'", f"paths.runs='{folder}'"]
        return runner.run(configure("experiment=events", *places, *SETTINGS, *SHORT, *overrides))

    return peak_run


@pytest.fixture(scope="module")
def finished(peak_run, collisions):
    frame = collisions(8000).assign(event=np.arange(8000))
    outcome = peak_run(frame, "data.weight=w", "data.selection='b > -1.5'", "data.label=label")
    assert outcome.status == "finished", outcome.message
    return frame, Path(outcome.folder), read_record(Path(outcome.folder) / RESULT)


def test_a_run_gives_the_true_yields_of_the_events_that_predict_passes(finished, tmp_path):
    frame, folder, record = finished
    predict.main([str(folder), str(folder.parents[1] / "events.parquet"), "--id", "event", "-o", f"{tmp_path}/out.csv"])
    events = frame.merge(pd.read_csv(tmp_path / "out.csv"), on="event")
    assert events.sweight.notna().tolist() == (frame.b > -1.5).tolist()
    events = events.dropna()
    assert events.sweight @ events.w == pytest.approx(record.metrics["fit/signal"], rel=1e-4)
    assert np.average(events.a, weights=events.sweight * events.w) == pytest.approx(1.5, abs=0.15)
    cuts = pd.read_csv(folder / "cuts.csv")
    for cut in cuts.itertuples():
        passing = events[events.score >= cut.score]
        assert len(passing) == round(cut.kept * len(events))
        assert cut.signal + cut.background == pytest.approx(passing.w.sum())
        assert abs(cut.signal - passing.w @ passing.label) < 3 * cut.signal_error
    assert cuts.signal[cuts.best].item() == pytest.approx(record.metrics["cut/signal"]) and not cuts.best[0]


def test_the_dashboard_and_the_report_show_the_results(finished):
    _, folder, record = finished
    logged = {*record.metrics, *(f"figures/{path.stem}" for path in folder.glob("*.png"))}
    assert {key for panel in PANELS["Known peak"] for key in panel.keys} <= logged
    found = sections([record])
    (table,) = (table for section in found for table in section.tables if table.name == "peak_yields")
    assert len(table.rows) == len(record.facts["cuts"]) and f"{record.metrics['fit/signal']:,.0f} ±" in table.rows[0][4]
    assert {"fit", "cuts", "cut_spectra_1"} <= {name for section in found for name in section.figures}


def test_histograms_are_densities_and_no_legend_covers_a_panel(finished):
    curves, facts = finished[2].curves, finished[2].facts
    figures = peak_figures(curves, facts) | {"spectrum": spectrum_figure({"": curves["spectrum"]}, "mass")}
    for name in ("fit", "spectrum"):
        heights = figures[name].axes[0].containers[0].lines[0].get_ydata().astype(float)
        assert heights * np.diff(curves[name]["edges"]) == pytest.approx(np.atleast_2d(curves[name]["counts"])[0])
    for figure in (*figures.values(), performance_figure(curves, facts, ""), fractions_figure(curves, facts, "")):
        FigureCanvasAgg(figure)
        figure.draw_without_rendering()
        legends = [axes.get_legend().get_window_extent() for axes in figure.axes if axes.get_legend()]
        assert legends and not any(legend.overlaps(axes.bbox) for legend in legends for axes in figure.axes)


@pytest.mark.gpu
def test_a_gpu_finds_the_yields_after_cuts(peak_run, collisions):
    frame = collisions(4000)
    outcome = peak_run(frame, "trainer.accelerator=cuda", "data.folds=2")
    assert outcome.status == "finished", outcome.message
    metrics, scored = (
        read_record(Path(outcome.folder) / RESULT).metrics,
        suite.load(outcome.folder).cuda().predict(frame),
    )
    assert scored.sweight.sum() == pytest.approx(metrics["fit/signal"], rel=1e-4)
    passing = frame.label[scored.score >= metrics["cut/score"]].sum()
    assert metrics["cut/signal"] == pytest.approx(passing, abs=3 * metrics["cut/signal_error"])


def test_without_a_peak_the_run_stops_and_draws_the_fit(peak_run, collisions):
    outcome = peak_run(collisions(signal_share=0))
    drawn = Path(outcome.folder) / "fit.png"
    assert outcome.status == "failed" and "no significant peak" in outcome.message and str(drawn) in outcome.message
    assert drawn.read_bytes().startswith(b"\x89PNG")


def test_a_template_names_the_run_by_its_content(peak_run, collisions, tmp_path):
    def name(file, seed):
        collisions(signal_share=1, seed=seed).to_csv(tmp_path / file)
        return Path(peak_run(collisions(signal_share=0), f"data.signal_shape='{tmp_path / file}'").folder).name

    assert name("one.csv", 1) == name("other.csv", 1) != name("one.csv", 2)


@pytest.mark.parametrize(
    ("override", "message"), [("data.fractions=f.csv", "leave data.fractions out"), ("data.peak=null", "data.peak too")]
)
def test_settings_that_contradict_each_other_are_refused(peak_run, collisions, override, message):
    with pytest.raises(SuiteError, match=message):
        peak_run(collisions(), override)


def test_the_noise_of_sculpting_is_what_a_random_score_shows():
    generator = torch.Generator().manual_seed(0)
    bins, weights = torch.randint(20, (5000,), generator=generator), torch.rand(5000, generator=generator)
    scores, cut = torch.rand(50, 5000, generator=generator), torch.tensor(0.99)
    replicas = [ScoredEvents(row, torch.zeros(5000, dtype=torch.bool), weights, bins, 20) for row in scores]
    seen = np.median([jensen_shannon(*one.background_spectra(cut)) for one in replicas])
    assert seen > 0.05 and np.median([one.sculpting_noise(cut) for one in replicas]) == pytest.approx(seen, rel=0.2)
