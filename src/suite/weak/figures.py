"""The figures of one run, drawn from its record's curves. A report draws the same panels for several runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import new_figure


def draw_roc(axes: Any, roc: Mapping[str, Any], **style: Any) -> None:
    """The median over replicas, in its interquartile band."""
    low, median, high = roc["signal"]
    (line,) = axes.plot(roc["background"], median, **style)
    axes.fill_between(roc["background"], low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.set(xscale="log", xlabel="Background efficiency", ylabel="Signal efficiency", ylim=(0, 1.02))


def draw_accuracies(axes: Any, accuracies: Sequence[Sequence[float]], colour: str) -> None:
    """`accuracies` is [replicas, epochs]."""
    curves = np.array(accuracies).T
    marker = "." if len(curves) == 1 else ""
    axes.plot(np.arange(1, len(curves) + 1), curves, color=colour, alpha=0.4, linewidth=0.8, marker=marker)
    axes.set(xlabel="Epoch", ylabel="Held-out accuracy")
    axes.xaxis.get_major_locator().set_params(integer=True)


def draw_spectra(axes: Any, spectra: Mapping[str, Sequence[float]], edges: Sequence[float]) -> None:
    axes.stairs(spectra["failing"], edges, fill=True, color="lightgrey", label="Fails the cut")
    axes.stairs(spectra["passing"], edges, color="black", linewidth=1.3, label="Top tenth of scores")
    axes.set(xlabel="z", ylabel="Share of the background")
    axes.legend(frameon=False, fontsize=8)


def performance_figure(curves: Mapping[str, Any], edges: Sequence[float], title: str) -> Figure:
    figure, (roc, spectra) = new_figure(2)
    draw_roc(roc, curves["roc"])
    draw_spectra(spectra, curves["spectra"], edges)
    figure.suptitle(title, fontsize=9, parse_math=False)
    return figure
