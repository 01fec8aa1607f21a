"""What a run with `data.peak` records and prints of its fit and its cuts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from suite.weak.evaluation.curves import significant
from suite.weak.evaluation.cut_table import Lines, with_error
from suite.weak.spectrum.cuts import POOR_FIT, SCULPTED, Cut, best_cut
from suite.weak.spectrum.fit import PeakFit

WARNINGS = {
    POOR_FIT: "Do not use the yields of the cuts that are marked as a poor fit.",
    SCULPTED: (
        "The score sculpts the background, and a fit may count that as signal. Use only the yield without a cut, or "
        "leave out features that together give z away."
    ),
}


def fit_metrics(fit: PeakFit) -> dict[str, float]:
    return {"p_value": fit.best.p_value} | {
        f"{name}{suffix}": number
        for name, estimate in fit.yields()._asdict().items()
        for suffix, number in zip(("", "_error"), estimate, strict=True)
    }


def fit_curves(fit: PeakFit) -> dict[str, Any]:
    histogram, (z, densities) = fit.histogram, fit.curves
    return {
        "shapes": fit.title,
        "signal": with_error(*fit.yields().signal),
        "p_value": float(f"{fit.best.p_value:.3g}"),
        "edges": significant(histogram.edges, 8),
        "counts": significant(histogram.counts),
        "errors": significant(np.sqrt(histogram.variances)),
        "pulls": significant(fit.pulls(), 2),
        "z": significant(z[::4], 8),
        "densities": significant(densities[:, ::4]),
    }


def fit_facts(fit: PeakFit) -> dict[str, Any]:
    return {
        "shapes": fit.title,
        "range": [fit.low, fit.high],
        "under_the_peak": fit.window,
        "position": fit.peak.position,
        "width": fit.peak.width,
        "models": [
            {
                "shapes": [part.title for part in model.components],
                "weight": round(float(weight), 3),
                "signal": significant(np.array(model.first_yield(fit.low, fit.high)), 5),
            }
            for model, weight in zip(fit.models, fit.weights, strict=True)
            if weight >= 0.01
        ],
    }


def cut_rows(cuts: Sequence[Cut]) -> list[dict[str, Any]]:
    """Every cut's purity under the peak is for the same stretch of z."""
    rows = []
    for cut in cuts:
        purity, error = np.nan_to_num(cut.fit.yields(*cuts[0].fit.window).purity).tolist()
        row = {"score": cut.score, "kept": cut.kept, **fit_metrics(cut.fit)}
        row |= {"peak_purity": purity, "peak_purity_error": error, "expected_significance": cut.expected_significance}
        rows.append(row | {"shapes": cut.fit.title, "best": cut is best_cut(cuts), "doubt": cut.doubt})
    return rows


def cut_warnings(cuts: Sequence[Cut]) -> Lines:
    return [("Warning", text) for doubt, text in WARNINGS.items() if any(cut.doubt == doubt for cut in cuts)]


def fit_lines(fit: PeakFit, z: str) -> Lines:
    yields, best = fit.yields(), fit.best
    choice = f", the best of {fit.tried} models, with {fit.weights[0]:.0%} of their weight" * (fit.tried > 1)
    goodness = f"deviance {best.deviance:.0f} for {best.freedom} degrees of freedom, p = {best.p_value:.2g}"
    alone = with_error(*best.first_yield(fit.low, fit.high))
    return [
        ("Fit", f"{fit.title}{choice}"),
        ("", f"{z} {fit.low:.6g} to {fit.high:.6g}; {goodness}"),
        ("Peak", f"at {fit.peak.position:.6g}, {fit.peak.width:.3g} wide, {fit.significance:.1f} sigma"),
        ("Signal", with_error(*yields.signal) + f", over all models; the best alone gives {alone}" * (fit.tried > 1)),
        ("Background", with_error(*yields.background)),
    ]
