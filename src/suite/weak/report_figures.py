"""The figures of this family's report. Points are medians over replicas, and bars their interquartile range."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import COLOURS, new_figure
from suite.core.report.groups import Group
from suite.weak.figures import draw_accuracies, draw_roc, draw_spectra
from suite.weak.report_series import Series, curve, quartiles, rank, sorting, sorting_text

AXIS_LABELS = {
    "auc": "AUC",
    "accuracy": "Final accuracy",
    "sculpting": "Sculpting at eS = 50% (bits)",
    "sculpting_loose": "Sculpting at eB = 10% (bits)",
}
MARKERS = "osD^vP*X"
CLASSES = {"background": COLOURS[0], "signal": COLOURS[1]}


def scatter_figure(groups: Sequence[Group], x: str, y: str) -> Figure:
    figure, panels = new_figure(len(groups))
    for axes, group in zip(panels, groups, strict=True):
        for name, colour in CLASSES.items():
            events = curve(group, "data")[name]
            axes.scatter(events[x], events[y], s=9, color=colour, alpha=0.7, linewidths=0, label=name.capitalize())
        axes.set(xlabel=x, ylabel=y)
        _title(axes, f"A sample of the events, {sorting_text(*sorting(group))}")
    panels[0].legend(frameon=False, fontsize=8)
    return figure


def spectrum_figure(group: Group) -> Figure:
    figure, (counts, fractions) = new_figure(2)
    edges = np.array(group.fact("edges"))
    for name, colour in CLASSES.items():
        events = curve(group, "data")[name]
        counts.stairs(events["counts"], edges, fill=True, color=colour, alpha=0.4, label=name.capitalize())
        counts.plot((edges[1:] + edges[:-1]) / 2, events["expected"], color=colour, label=f"Expected {name}")
    counts.set(xlabel="z", ylabel="Training events")
    counts.legend(frameon=False, fontsize=8)
    fractions.stairs(group.fact("fractions"), edges, color="black")
    fractions.set(xlabel="z", ylabel="Signal fraction")
    return figure


def training_figure(groups: Mapping[str, Group]) -> Figure:
    """Every replica's accuracy over the epochs, in one panel for each title."""
    figure, panels = new_figure(len(groups))
    for axes, (title, group) in zip(panels, groups.items(), strict=True):
        draw_accuracies(axes, curve(group, "accuracy"), _colour(rank(group)))
        _title(axes, title)
    _share_y(panels)
    return figure


def roc_figure(conditions: Mapping[str, Sequence[Series]]) -> Figure:
    """One panel for each title, with the first group of each series."""
    figure, panels = new_figure(len(conditions))
    for axes, (title, lines) in zip(panels, conditions.items(), strict=True):
        for index, line in zip(_style_numbers(lines), lines, strict=True):
            dashes = ("-", "--", "-.", ":")[index % 4]
            draw_roc(axes, curve(line.groups[0], "roc"), label=line.label, color=_colour(index), linestyle=dashes)
        _title(axes, title)
        axes.legend(frameon=False, fontsize=8, loc="lower right")
    return figure


def spectra_figure(lines: Sequence[Series]) -> Figure:
    """The background's z above and below the loose cut, for the last group of each series."""
    columns = min(2, len(lines))
    figure, panels = new_figure(columns, -(-len(lines) // columns))
    for axes, line in zip(panels, lines, strict=False):
        group = line.groups[-1]
        draw_spectra(axes, curve(group, "spectra"), group.fact("edges"))
        _title(axes, f"{line.label}, {sorting_text(*sorting(group))}")
    for axes in panels[len(lines) :]:
        axes.set_visible(False)
    _share_y(panels[: len(lines)])
    return figure


def trend_figure(
    rows: Mapping[str, Sequence[Series]], metrics: Sequence[str], position: Callable[[Group], float], **x_axis: Any
) -> Figure:
    """A row of panels for each title, and a column for each metric. `x_axis` goes to each panel's `set`."""
    figure, panels = new_figure(len(metrics), len(rows))
    cells = ((title, lines, metric) for title, lines in rows.items() for metric in metrics)
    for axes, (title, lines, metric) in zip(panels, cells, strict=True):
        for index, line in zip(_style_numbers(lines), lines, strict=True):
            low, median, high = np.transpose([quartiles(group, metric) for group in line.groups])
            style = {"color": _colour(index), "marker": MARKERS[index % len(MARKERS)], "label": line.label}
            x = [position(group) for group in line.groups]
            axes.errorbar(x, median, [median - low, high - median], markersize=4, linewidth=1, capsize=2, **style)
        axes.set(ylabel=AXIS_LABELS[metric], **x_axis)
        axes.ticklabel_format(axis="y", useOffset=False)
        if metric.startswith("sculpting"):
            axes.set_ylim(bottom=0)
        _title(axes, title)
    entries = {
        label: handle for axes in panels for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    columns = 2 if len(metrics) == 1 else 4
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False, fontsize=8)
    return figure


def _style_numbers(lines: Sequence[Series]) -> Sequence[int]:
    """A method keeps its colour from figure to figure, unless it is drawn twice."""
    ranks = [rank(line.groups[0]) for line in lines]
    return ranks if len(set(ranks)) == len(ranks) else range(len(lines))


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _title(axes: Any, text: str) -> None:
    axes.set_title(text[:1].upper() + text[1:], fontsize=9)


def _share_y(panels: Sequence[Any]) -> None:
    lows, highs = zip(*(axes.get_ylim() for axes in panels), strict=True)
    for axes in panels:
        axes.set_ylim(min(lows), max(highs))
