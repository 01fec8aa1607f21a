"""The figures of one run, drawn from its record's curves. A report draws the same panels for several runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import new_figure


def draw_roc(axes: Any, roc: Mapping[str, Any], background_events: float, **style: Any) -> None:
    """The median over replicas, in its interquartile band."""
    # The sample cannot show an efficiency below one event's.
    points = np.vstack([roc["background"], roc["signal"]])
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


def draw_spectra(axes: Any, spectra: Mapping[str, Sequence[float]], edges: Sequence[float]) -> None:
    axes.stairs(spectra["failing"], edges, fill=True, color="lightgrey", label="Fails the cut")
    axes.stairs(spectra["passing"], edges, color="black", linewidth=1.3, label="Top tenth of scores")
    axes.set(xlabel="z", ylabel="Share of the background")
    axes.legend(frameon=False, fontsize=8)


def performance_figure(curves: Mapping[str, Any], facts: Mapping[str, Any], title: str) -> Figure:
    figure, (roc, spectra) = new_figure(2)
    draw_roc(roc, curves["roc"], facts["held_out_background"])
    draw_spectra(spectra, curves["spectra"], facts["edges"])
    figure.suptitle(title, fontsize=9, parse_math=False)
    return figure
