"""A search's figures. They are drawn from its record, so a report can draw them again."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import COLOURS, new_figure
from suite.weak.search.conclusion import local_sigma_for, p_value
from suite.weak.spectrum.drawing import (
    draw_counts,
    draw_points,
    draw_pulls,
    label_density,
    label_z,
    legend_above,
    stacked_figure,
)

Curves = Mapping[str, Any]
BLUE, RED = COLOURS[:2]
# Beyond this, p-values leave the range of a logarithmic axis, and the points are drawn at it.
LARGEST_DRAWN_SIGMA = 20


def search_figures(curves: Curves, facts: Mapping[str, Any], has_p_value: bool) -> dict[str, Figure]:
    figures = {
        "search_p_values": p_value_figure(curves["windows"], facts, has_p_value),
        "search_spectra": spectra_figure(curves["spectra"], facts),
    }
    return figures | ({"search_features": feature_figure(curves["features"])} if curves["features"] else {})


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def z_text(*values: float, width: float) -> str:
    """A value or a range, with three digits of `width` however far from zero it lies."""
    digits = 3 + max(0, math.ceil(math.log10(max(width, *map(abs, values)) / width)))
    return " to ".join(f"{float(f'{value:.{digits}g}'):.12g}" for value in values)


def p_value_figure(windows: Curves, facts: Mapping[str, Any], has_p_value: bool) -> Figure:
    figure, (axes,) = new_figure(size=(7.0, 4.2))
    low, high, widths, sigmas, closes = (np.array(windows[k]) for k in ("low", "high", "bins", "local_sigma", "closes"))
    centres = (low + high) / 2
    values = np.array([p_value(sigma) for sigma in sigmas.clip(max=LARGEST_DRAWN_SIGMA)])
    for width, marker in zip(np.unique(widths), "os^Dv" * len(widths), strict=False):
        chosen = widths == width
        axes.plot(centres[chosen], values[chosen], marker=marker, ms=3, lw=1, label=f"Windows of {width:.0f} bins")
    if not closes.all():
        axes.plot(centres[closes == 0], values[closes == 0], "kx", ms=7, label="Sidebands do not close")
    lines = {sigma: p_value(local_sigma_for(sigma, facts["tests"])) for sigma in (3, 5) if has_p_value}
    for (sigma, value), style in zip(lines.items(), (":", "--"), strict=False):
        axes.axhline(value, color="0.3", ls=style, lw=1, label=f"Global {sigma} sigma")
    least = min([values.min(), *lines.values()])
    axes.set(yscale="log", ylim=(least**1.06, 1.5), ylabel="Local p-value at the window's best cut")
    axes.minorticks_off()
    label_z(axes, f"Centre of the window in {facts['z']}")
    legend_above(axes, 3, None if has_p_value else "Not valid as p-values: the background estimate does not close")
    return figure


def spectra_figure(spectra: Curves, facts: Mapping[str, Any]) -> Figure:
    """Left, the spectrum before and after each cut. Right, that after the best cut, with its background."""
    figure, ((spectrum, rates), (best, pulls)) = stacked_figure(2, lower_share=0.28)
    edges, passed, units = (np.array(spectra[key], dtype=float) for key in ("edges", "passed", "units"))
    errors, total, z = np.sqrt(passed * units), np.array(spectra["all"][0], dtype=float), facts["z"]
    draw_counts(spectrum, edges, *spectra["all"], color="black", label="All counted events")
    for cut, counts, error, colour in zip(spectra["cuts"], passed, errors, COLOURS * len(passed), strict=False):
        shown = np.where(counts > 0, counts, np.nan)
        draw_counts(spectrum, edges, shown, error, color=colour, label=f"Top {percent(cut)}")
    spectrum.set_yscale("log", nonpositive="clip")
    densities = np.vstack([passed, total]) / np.diff(edges)
    spectrum.set_ylim(densities[densities > 0].min() / 3, densities.max() * 2)

    number = int(np.abs(np.array(spectra["cuts"]) - facts["largest"]["cut"]).argmin())
    counts, error, name = passed[number], errors[number], f"Top {percent(spectra['cuts'][number])}"
    (first, below), (start, stop), (above, last) = spectra["regions"]
    fitted, (expected, uncertainty) = edges[first : last + 1], np.array(spectra["background"], dtype=float)
    draw_counts(best, edges, counts, error, color="black", label=name)
    _draw_background(best, fitted, expected / np.diff(fitted), uncertainty / np.diff(fitted))
    best.set_ylim(0, 1.1 * ((counts + error) / np.diff(edges)).max() or 1)
    share = 100 / np.where(total > 0, total, np.nan)
    draw_points(rates, edges, counts * share, error * share, color=COLOURS[number % len(COLOURS)])
    _draw_background(rates, fitted, expected * share[first:last], uncertainty * share[first:last])
    rates.set(ylabel=f"{name}:\npass rate (%)", ylim=(0, 1.1 * np.nanmax((counts + error) * share) or 1))
    spread = np.sqrt(expected * units[first:last] + uncertainty**2)
    draw_pulls(pulls, fitted, (counts[first:last] - expected) / np.where(spread > 0, spread, 1))

    for axes in (spectrum, rates, best):
        axes.axvspan(edges[start], edges[stop], color=RED, alpha=0.1, lw=0, label="Window")
    for begin, end, label in ((first, below, "Sidebands"), (above, last, None)):
        best.axvspan(edges[begin], edges[end], color="0.5", alpha=0.1, lw=0, label=label)
    for upper, lower, columns in ((spectrum, rates, 4), (best, pulls, 2)):
        label_density(upper, z)
        label_z(lower, z)
        legend_above(upper, columns)
    return figure


def _draw_background(axes: Any, edges: np.ndarray, values: np.ndarray, errors: np.ndarray) -> None:
    axes.stairs(values, edges, baseline=None, color=BLUE, lw=1.2, label="Background from the sidebands")
    axes.stairs(values + errors, edges, baseline=values - errors, fill=True, color=BLUE, alpha=0.2)


def feature_figure(features: Sequence[Curves]) -> Figure:
    columns = len(features) if len(features) < 4 else math.ceil(len(features) / 2)
    figure, panels = new_figure(columns, math.ceil(len(features) / columns), size=(4.0, 3.0))
    for axes, feature in zip(panels, features, strict=False):
        low, high = feature["range"]
        edges = np.linspace(low, high, len(feature["all"][0]) + 1)
        axes.stairs(feature["all"][0] / np.diff(edges), edges, fill=True, color="0.85", label="All in the window")
        draw_counts(axes, edges, *feature["sidebands"], color=BLUE, mfc="white", label="Selected, in the sidebands")
        draw_counts(axes, edges, *feature["window"], color=RED, label="Selected, in the window")
        label_z(axes, feature["name"])
        axes.set(ylabel="Share of events per unit", ylim=(0, None))
    for unused in panels[len(features) :]:
        unused.remove()
    handles = panels[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=3 if columns > 1 else 1, frameon=False, fontsize=8)
    return figure
