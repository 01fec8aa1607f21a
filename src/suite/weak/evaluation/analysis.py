"""What a run adds once its model is whole: the spectrum after cuts, and for a known peak the yields and sWeights."""

import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from suite.core.errors import SettingError, SuiteError
from suite.core.plotting import save_figure
from suite.core.runs.job import Findings, Job
from suite.weak.data.base import CHUNK, EventData
from suite.weak.data.user_events import EventTable
from suite.weak.evaluation import peak
from suite.weak.evaluation.cut_table import cut_lines, cuts_csv, with_error
from suite.weak.evaluation.figures import spectrum_figure
from suite.weak.evaluation.peak_figures import fit_figure, peak_figures
from suite.weak.evaluation.spectra import spectrum_curves
from suite.weak.guard.sidebands import sample_of
from suite.weak.scorer import Computed, Scorer
from suite.weak.spectrum.cuts import best_cut, judged, scan_cuts
from suite.weak.spectrum.fit import PeakFit
from suite.weak.spectrum.known_peak import RefusedFit
from suite.weak.spectrum.sweights import SWeights

# Of the held-out events, no more than this are scored again for the spectrum.
SHOWN_EVENTS = 500_000


def with_spectra(train: Callable[[Job], Findings]) -> Callable[[Job], Findings]:
    """A run that stops still shows its fit."""

    @wraps(train)
    def analysed(job: Job) -> Findings:
        data = job.data
        assert isinstance(data, EventData)
        if not (isinstance(data, EventTable) and data.peak):
            return _with_held_out_spectrum(train(job), data)
        try:
            fit = data.peak_fit
        except RefusedFit as refusal:
            raise SuiteError(f"{refusal} The fit is drawn in {_drawn(refusal.fit, data, job)}.") from refusal
        try:
            findings = train(job)
        except SettingError:
            raise
        except SuiteError as error:
            signal = with_error(*fit.yields().signal)
            raise SuiteError(f"{error} The fit, of {signal} signal events, is in {_drawn(fit, data, job)}.") from error
        return _with_peak(findings, data, fit)

    return analysed


def _drawn(fit: PeakFit, data: EventTable, job: Job) -> Path:
    with warnings.catch_warnings(action="ignore"):
        figure = fit_figure({"All events": peak.fit_curves(fit)}, data.request.z)
        save_figure(figure, path := job.progress.path.with_name("fit.png"))
    return path


def _with_held_out_spectrum(findings: Findings, data: EventData) -> Findings:
    if data.split.training.ordered and not data.tuning:
        rows = sample_of(len(data.split.held_out.bins), SHOWN_EVENTS)
        events, z = data.split.held_out.subset(rows), data.split.z_values()[1][rows]
        scores = _scores(findings, events.features, z)
        _add_spectrum(findings, data, z.double().numpy(), events.weights.numpy(), scores, "Held-out events")
    return findings


def _with_peak(findings: Findings, data: EventTable, fit: PeakFit) -> Findings:
    rows, z_name = data.rows, data.request.z
    findings.metrics |= {f"fit/{name}": value for name, value in peak.fit_metrics(fit).items()}
    findings.metrics["fit/significance"] = fit.significance
    findings.facts["fit"] = peak.fit_facts(fit)
    findings.summary += peak.fit_lines(fit, z_name)
    findings.headline = f"signal {with_error(*fit.yields().signal)}, {findings.headline}"
    if data.tuning:
        return findings
    assert isinstance(findings.model, Scorer) and data.peak
    findings.model = findings.model.with_sweights(SWeights.of(*fit.sweight_curve(), rows.keys))
    scores = _scores(findings, torch.from_numpy(rows.features), torch.from_numpy(rows.z).float(), rows.keys)
    sculpted = bool(findings.facts.get("sculpted"))
    cuts = judged(scan_cuts(fit, rows.z, rows.weights, scores), data.peak.least_p_value, sculpted)
    findings.facts["cuts"] = table = peak.cut_rows(cuts)
    findings.files["cuts.csv"] = cuts_csv(table)
    findings.curves["fit"] = peak.fit_curves(fit)
    if (best := best_cut(cuts)).score:
        findings.curves["best_cut_fit"] = peak.fit_curves(best.fit)
    marked = next(row for row in table if row["best"])
    findings.metrics |= {f"cut/{name}": value for name, value in marked.items() if isinstance(value, float)}
    warned = peak.cut_warnings(cuts)
    findings.summary += cut_lines(table, fit.window, z_name) + warned
    findings.facts["verdict"] += [f"{label}: {text}" for label, text in warned]
    findings.figures |= peak_figures(findings.curves, findings.facts)
    _add_spectrum(findings, data, rows.z, rows.weights, scores, "All events, scored out of fold")
    return findings


def _add_spectrum(
    findings: Findings, data: EventData, z: np.ndarray, weights: np.ndarray, scores: np.ndarray, title: str
) -> None:
    split = data.split
    curves = spectrum_curves(z, weights, scores, split.edges.double().numpy(), divide=split.z is not None)
    findings.curves["spectrum"] = curves
    findings.figures["spectrum"] = spectrum_figure({title: curves}, split.z_name)


def _scores(findings: Findings, features: Tensor, z: Tensor, keys: np.ndarray | None = None) -> np.ndarray:
    """As `suite.predict` writes them."""
    scorer = findings.model
    assert isinstance(scorer, Scorer)
    parts = (slice(start, start + CHUNK) for start in range(0, len(z), CHUNK))
    pieces = (Computed.of(features[rows], z[rows], None if keys is None else keys[rows]) for rows in parts)
    return np.concatenate([scorer.predict(piece, other_units=False)["score"] for piece in pieces])
