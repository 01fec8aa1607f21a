"""The figures of one run, drawn from its record's curves. A report draws the same panels for several runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import new_figure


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


def draw_spectra(axes: Any, spectra: Mapping[str, Sequence[float]], edges: Sequence[float], z: str) -> None:
    failing, passing = np.array([spectra["failing"], spectra["passing"]], dtype=float)
    axes.stairs(failing, edges, fill=True, color="lightgrey", label="Fails the cut")
    axes.stairs(passing, edges, color="black", linewidth=1.3, label="Top tenth of scores")
    axes.set_xlabel(z, parse_math=False)
    axes.set_ylabel("Share of the background")
    axes.legend(frameon=False, fontsize=8)


def draw_improvement(axes: Any, roc: Mapping[str, Any], background_events: float, **style: Any) -> None:
    """The significance improvement of the median ROC curve, down to ten background events."""
    background, signal = np.array([roc["background"], roc["signal"][1]], dtype=float)
    shown = background * background_events >= 10
    axes.plot(signal[shown], (signal / np.sqrt(background))[shown], **style)
    axes.set(xlabel="Signal efficiency", ylabel="Significance improvement eS/sqrt(eB)")


def performance_figure(curves: Mapping[str, Any], facts: Mapping[str, Any], title: str) -> Figure:
    figure, (roc, improvement, spectra) = new_figure(3)
    draw_roc(roc, curves["roc"], facts["held_out_background"])
    draw_improvement(improvement, curves["roc"], facts["held_out_background"])
    draw_spectra(spectra, curves["spectra"], facts["edges"], facts.get("z", "z"))
    figure.suptitle(title, fontsize=9, parse_math=False)
    return figure


def fractions_figure(curves: Mapping[str, Any], facts: Mapping[str, Any], title: str) -> Figure:
    figure, (axes,) = new_figure(size=(5.5, 3.5))
    edges, by_bin = np.array(facts["edges"]), curves["fractions"]
    predicted, errors = np.array([by_bin["predicted"], by_bin["error"]], dtype=float)
    axes.stairs(facts["fractions"], edges, color="black", label="Given")
    axes.errorbar((edges[1:] + edges[:-1]) / 2, predicted, errors, fmt="o", markersize=3, label="Predicted, held out")
    axes.set_xlabel(facts.get("z", "z"), parse_math=False)
    axes.set_ylabel("Signal fraction")
    axes.legend(frameon=False, fontsize=8)
    figure.suptitle(title, fontsize=9, parse_math=False)
    return figure
