"""The figures of one run, drawn from its record's curves. A report draws the same panels for several runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import COLOURS, new_figure
from suite.weak.spectrum.drawing import (
    draw_counts,
    draw_points,
    label_density,
    label_z,
    legend_above,
    scale_z,
    stacked_figure,
)

# A spectrum whose highest bin is this many times its low ones is drawn on a logarithmic axis.
LOGARITHMIC_FALL = 20
SIDES = {"train": "Training", "val": "Validation", "held_out": "Held-out"}


def draw_roc(axes: Any, roc: Mapping[str, Any], background_events: float, **style: Any) -> None:
    """The median over replicas, in its interquartile band."""
    # The sample cannot show an efficiency below one event's.
    points = np.array([roc["background"], *roc["signal"]], dtype=float)
    efficiencies, low, median, high = points[:, points[0] * background_events >= 1]
    (line,) = axes.plot(efficiencies, median, **style)
    axes.fill_between(efficiencies, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set(xscale="log", xlabel="Background efficiency", ylabel="Signal efficiency", ylim=(0, 1.02), xmargin=0)


def draw_accuracies(
    axes: Any, accuracies: Sequence[Sequence[float]], colour: str, untrained: Sequence[float] | None = None
) -> None:
    """`accuracies` is [replicas, epochs]. `untrained` is [replicas], and is drawn as epoch 0."""
    curves = np.transpose(accuracies) if untrained is None else np.vstack([untrained, np.transpose(accuracies)])
    epochs = np.arange(len(curves)) + (untrained is None)
    axes.plot(epochs, curves, color=colour, alpha=0.4, linewidth=0.8, marker="." if len(curves) == 1 else "")
    axes.xaxis.get_major_locator().set_params(integer=True)


def draw_spectra(axes: Any, spectra: Mapping[str, Any], edges: Sequence[float], z: str, title: str = "") -> None:
    """The first release recorded neither errors nor the noise."""
    for name, label, colour in (("failing", "The rest", "0.55"), ("passing", "Background's top tenth", "black")):
        errors = spectra.get(f"{name}_error", np.zeros(len(edges) - 1))
        draw_counts(axes, edges, spectra[name], errors, color=colour, label=label)
    label_z(axes, z)
    scale_z(axes, edges)
    label_density(axes, z, "Share")
    axes.set_ylim(bottom=0)
    measured = None not in (bits := spectra.get("bits", [None]))
    sculpting = "Sculpting {:.3f} bits; noise alone gives {:.3f}".format(*bits) if measured else ""
    legend_above(axes, 2, "\n".join(filter(None, [title, sculpting])))


def draw_improvement(axes: Any, roc: Mapping[str, Any], background_events: float, **style: Any) -> None:
    """The significance improvement of the median ROC curve, down to ten background events."""
    background, signal = np.array([roc["background"], roc["signal"][1]], dtype=float)
    shown = background * background_events >= 10
    axes.plot(signal[shown], (signal / np.sqrt(background))[shown], **style)
    axes.set(xlabel="Signal efficiency", ylabel="Significance improvement")


def learning_figure(history: Sequence[Mapping[str, float]]) -> Figure:
    """A panel for each curve. One that has quartiles over the replicas gets them as a band."""
    shown = [name for name in history[0] if name.startswith(("train/", "val/loss", "val/auc", "held_out/"))]
    names = [name for name in shown if not name.endswith(("_q25", "_q75"))]
    figure, panels = new_figure(len(names))
    for axes, name in zip(panels, names, strict=True):
        keys = ("epoch", name, f"{name}_q25", f"{name}_q75")
        epochs, values, low, high = np.array([[point.get(key) for point in history] for key in keys], dtype=float)
        axes.plot(epochs, values, marker="." if len(history) < 30 else "", label="Median of the replicas")
        if f"{name}_q25" in shown:
            axes.fill_between(epochs, low, high, alpha=0.25, linewidth=0, label="Quartiles")
            legend_above(axes)
        side, _, quantity = name.partition("/")
        axes.set(xlabel="Epoch", ylabel=f"{SIDES[side]} {quantity.replace('_', ' ').replace('auc', 'AUC')}")
        axes.xaxis.get_major_locator().set_params(integer=True)
    return figure


def performance_figure(curves: Mapping[str, Any], facts: Mapping[str, Any], title: str) -> Figure:
    figure, (roc, improvement, spectra) = new_figure(3, size=(4.4, 3.7))
    draw_roc(roc, curves["roc"], facts["held_out_background"])
    draw_improvement(improvement, curves["roc"], facts["held_out_background"])
    draw_spectra(spectra, curves["spectra"], facts["edges"], facts.get("z", "z"))
    figure.suptitle(title, fontsize=9, parse_math=False)
    return figure


def fractions_figure(curves: Mapping[str, Any], facts: Mapping[str, Any], title: str) -> Figure:
    figure, (axes,) = new_figure(size=(5.5, 3.5))
    edges, by_bin = np.array(facts["edges"]), curves["fractions"]
    axes.stairs(facts["fractions"], edges, color="black", baseline=None, label="Trained on")
    draw_points(axes, edges, by_bin["predicted"], by_bin["error"], label="Predicted by held-out scores")
    label_z(axes, facts.get("z", "z"))
    scale_z(axes, edges)
    axes.set_ylabel("Signal fraction")
    legend_above(axes, 2, title)
    return figure


def spectrum_figure(spectra: Mapping[str, Mapping[str, Any]], z: str) -> Figure:
    """For each title, the spectrum before and after cuts, and below it the share that passes."""
    figure, columns = stacked_figure(len(spectra), lower_share=0.4)
    for (upper, lower), (title, spectrum) in zip(columns, spectra.items(), strict=True):
        edges, (counts, errors) = spectrum["edges"], np.array([spectrum["counts"], spectrum["errors"]], dtype=float)
        draw_counts(upper, edges, counts[0], errors[0], color="black", label="No cut")
        totals = np.where(counts[0] > 0, counts[0], np.nan)
        effective = (totals / errors[0]) ** 2
        for kept, passing, error, colour in zip(spectrum["kept"][1:], counts[1:], errors[1:], COLOURS, strict=False):
            draw_counts(upper, edges, passing, error, color=colour, label=f"Top {kept:.0%} of scores")
            rates = passing / totals
            # Half an event on either side, so that a rate of 0 or 1 has an error too.
            variances = error**2 * (1 - 2 * rates) + (rates * errors[0]) ** 2 + 0.5 * totals**2 / effective**2
            draw_points(lower, edges, rates, np.sqrt(variances.clip(min=0)) / totals, color=colour)
        heights = counts[0] / np.diff(edges)
        if heights.max() > LOGARITHMIC_FALL * np.quantile(heights[heights > 0], 0.1):
            upper.set_yscale("log")
        else:
            upper.set_ylim(bottom=0)
        label_density(upper, z)
        legend_above(upper, 3, title)
        lower.set(ylabel="Pass rate", ylim=(0, 1.02))
        label_z(lower, z)
        scale_z(lower, edges)
    return figure
