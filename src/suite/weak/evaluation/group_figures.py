"""The figures of a run on groups, which have no z to draw along."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import new_figure
from suite.weak.evaluation.figures import draw_improvement, draw_roc
from suite.weak.spectrum.drawing import legend_above


def group_fractions_figure(curves: Mapping[str, Any], facts: Mapping[str, Any], title: str) -> Figure:
    figure, (axes,) = new_figure(size=(4.6, 3.7))
    given, predicted, errors = np.array([curves["fractions"][name] for name in ("given", "predicted", "error")], float)
    label = "Groups with like fractions" if facts["groups"]["whole"] else "Groups"
    axes.errorbar(given, predicted, errors, fmt="o", markersize=3, color="black", label=label)
    ends = np.nanmin(given), np.nanmax(given)
    axes.plot(ends, ends, color="0.55", linewidth=0.8, label="Agreement")
    axes.set(xlabel="Given signal fraction", ylabel="Predicted by held-out scores")
    legend_above(axes, 2, title)
    return figure


def group_performance_figure(curves: Mapping[str, Any], facts: Mapping[str, Any], title: str) -> Figure:
    figure, (roc, improvement) = new_figure(2, size=(4.4, 3.7))
    draw_roc(roc, curves["roc"], facts["held_out_background"])
    draw_improvement(improvement, curves["roc"], facts["held_out_background"])
    figure.suptitle(title, fontsize=9, parse_math=False)
    return figure
