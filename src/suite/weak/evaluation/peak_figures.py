"""The figures of a known peak, drawn from a run's record, so that a report can draw them again."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from suite.core.plotting import COLOURS, new_figure
from suite.weak.spectrum.drawing import draw_counts, draw_pulls, label_density, label_z, legend_above, stacked_figure


def fit_figure(fits: Mapping[str, Mapping[str, Any]], z: str) -> Figure:
    """A column for each title."""
    figure, columns = stacked_figure(len(fits))
    for (upper, lower), (title, fit) in zip(columns, fits.items(), strict=True):
        signal, smooth, *peaking = np.array(fit["densities"], dtype=float)
        background = sum(peaking, smooth)
        upper.plot(fit["z"], signal + background, color=COLOURS[0], label="Fit")
        upper.fill_between(fit["z"], signal, color=COLOURS[1], alpha=0.35, linewidth=0, label="Signal")
        upper.plot(fit["z"], background, "--", color=COLOURS[2], label="Background")
        if peaking:
            upper.plot(fit["z"], sum(peaking), ":", color=COLOURS[3], label="Of it, peaking")
        draw_counts(upper, fit["edges"], fit["counts"], fit["errors"], color="black", label="Events")
        # A background may soar in the margins, which are not fitted.
        highest = np.max(np.add(fit["counts"], fit["errors"]) / np.diff(fit["edges"]))
        upper.set(xlim=(fit["z"][0], fit["z"][-1]), ylim=(0, 1.08 * highest))
        label_density(upper, z)
        shapes = textwrap.fill(f"Best shapes: {fit['shapes']}; p = {fit['p_value']:.2g}", 90)
        legend_above(upper, 5, f"{title}: {fit['signal']} signal events\n{shapes}")
        draw_pulls(lower, fit["edges"], fit["pulls"])
        label_z(lower, z)
    return figure


def cuts_figure(rows: Sequence[Mapping[str, Any]]) -> Figure:
    figure, panels = new_figure(3, size=(3.8, 3.3))
    yields, purities, merit = panels
    kept = [row["kept"] for row in rows]

    def draw(axes: Any, name: str, label: str) -> None:
        values, errors = ([row[key] for row in rows] for key in (name, f"{name}_error"))
        axes.errorbar(kept, values, errors, fmt="o-", markersize=3.5, linewidth=1, label=label)

    draw(yields, "signal", "Signal")
    draw(purities, "peak_purity", "Under the peak")
    draw(purities, "purity", "Whole range")
    merit.plot(kept, [row["expected_significance"] for row in rows], "o-", markersize=3.5, linewidth=1)
    yields.set(ylabel="Fitted signal events", ylim=(0, None))
    purities.set(ylabel="Purity", ylim=(0, 1.02))
    purities.yaxis.set_major_formatter(PercentFormatter(1))
    merit.set(ylabel="Expected S/√(S+B) under the peak", ylim=(0, 1.1 * merit.get_ylim()[1]))
    best = next(row["kept"] for row in rows if row["best"])
    for axes in panels:
        axes.axvline(best, color="0.4", linestyle=":", label="Best cut" if axes is merit else None)
        axes.set(xlabel="Events kept by the cut", xlim=(0, 1.04))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in (purities, merit):
        legend_above(axes)
    return figure


def peak_figures(curves: Mapping[str, Any], facts: Mapping[str, Any]) -> dict[str, Figure]:
    fits = {"All events": curves["fit"]}
    if "best_cut_fit" in curves:
        best = next(row for row in facts["cuts"] if row["best"])
        fits[f"Score from {best['score']}, the best cut"] = curves["best_cut_fit"]
    return {"fit": fit_figure(fits, facts["z"])} | ({"cuts": cuts_figure(facts["cuts"])} if "cuts" in facts else {})
