"""What a run with `data.peak` records and prints of its fit and its cuts."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from suite.weak.evaluation.curves import significant
from suite.weak.spectrum.cuts import Cut, best_cut
from suite.weak.spectrum.fit import PeakFit

Lines = list[tuple[str, str]]
CUT_HEADER = [
    "Score from",
    "Kept",
    "Signal",
    "Background",
    "Purity",
    "Purity under the peak",
    "S/sqrt(S+B)",
    "Fit's p",
    "",
]


def with_error(value: float, error: float, unit: str = "") -> str:
    """To the second digit of the error, and at least to whole events."""
    if not 0 < error < math.inf:
        return f"{value:.4g}{unit}"
    digits = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:,.{digits}f} ± {error:,.{digits}f}{unit}" if digits < 7 else f"{value:.3g} ± {error:.2g}{unit}"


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
        rows.append(row | {"shapes": cut.fit.title, "best": cut is best_cut(cuts)})
    return rows


def cut_cells(row: Mapping[str, Any]) -> list[str]:
    """Under `CUT_HEADER`."""
    return [
        str(row["score"]) if row["score"] else "no cut",
        f"{row['kept']:.0%}",
        *(with_error(row[name], row[f"{name}_error"]) for name in ("signal", "background")),
        *(with_error(100 * row[name], 100 * row[f"{name}_error"], "%") for name in ("purity", "peak_purity")),
        f"{row['expected_significance']:,.1f}"
        if row["expected_significance"] >= 1
        else f"{row['expected_significance']:.2g}",
        f"{row['p_value']:.2g}",
        "best" * row["best"],
    ]


def cuts_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def fit_lines(fit: PeakFit, z: str) -> Lines:
    yields, best = fit.yields(), fit.best
    choice = f", the best of {fit.tried} models, with {fit.weights[0]:.0%} of their weight" * (fit.tried > 1)
    goodness = f"deviance {best.deviance:.0f} for {best.freedom} degrees of freedom, p = {best.p_value:.2g}"
    alone = with_error(*best.first_yield(fit.low, fit.high))
    return [
        ("Fit", f"{fit.title}{choice}"),
        (
            "",
            f"{z} {fit.low:.6g} to {fit.high:.6g}; {goodness}",
        ),
        ("Peak", f"at {fit.peak.position:.6g}, {fit.peak.width:.3g} wide, {fit.significance:.1f} sigma"),
        ("Signal", with_error(*yields.signal) + f", over all models; the best alone gives {alone}" * (fit.tried > 1)),
        ("Background", with_error(*yields.background)),
    ]


def cut_lines(rows: Sequence[Mapping[str, Any]], window: Sequence[float], z: str) -> Lines:
    grid = [CUT_HEADER, *map(cut_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    header, *body = ("  ".join(map(str.rjust, cells, widths)).rstrip() for cells in grid)
    note = f"under the peak is {z} {window[0]:.6g} to {window[1]:.6g}; S/sqrt(S+B) is expected there"
    return [("Cuts", header), *(("", line) for line in body), ("", note)]


def cut_warnings(rows: Sequence[Mapping[str, Any]], least_p_value: float, sculpted: bool) -> Lines:
    whole, *cuts = rows
    warnings = []
    if poor := [str(row["score"]) for row in cuts if row["p_value"] < least_p_value]:
        warnings.append(f"The fit is poor after the cut at {', '.join(poor)}, so do not use that yield.")
    grown = any(
        row["signal"] - whole["signal"] > 3 * math.hypot(row["signal_error"], whole["signal_error"]) for row in cuts
    )
    if cuts and (sculpted or grown):
        cause = "A cut leaves more signal than there was" if grown else "The score reshapes the sidebands"
        warnings.append(f"{cause}, so the yields after cuts may include sculpted background.")
    return [("Warning", text) for text in warnings]
