"""The figures of this family's report. Points are medians over replicas, and bars their interquartile range."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from suite.core.plotting import COLOURS, new_figure
from suite.core.report.groups import Group
from suite.weak.evaluation.figures import draw_accuracies, draw_improvement, draw_roc, draw_spectra
from suite.weak.report.series import TITLES, Series, curve, kind, quartiles, rank, sorting, sorting_text
from suite.weak.spectrum.drawing import draw_counts, legend_above

AXIS_LABELS = {
    "auc": "AUC",
    "accuracy": "Final accuracy",
    "sculpting": "Sculpting, half the signal kept (bits)",
    "sculpting_loose": "Sculpting, top tenth kept (bits)",
}
BARS = "Medians over replicas, with interquartile bars"
TITLE_WIDTH = 60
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
    _legend_below(figure, panels)
    return figure


def spectrum_figure(group: Group) -> Figure:
    figure, (counts, fractions) = new_figure(2)
    edges = np.array(group.fact("edges"))
    for name, colour in CLASSES.items():
        events = curve(group, "data")[name]
        draw_counts(counts, edges, events["counts"], np.sqrt(events["counts"]), color=colour, label=name.capitalize())
        expected = events["expected"] / np.diff(edges)
        counts.plot((edges[1:] + edges[:-1]) / 2, expected, color=colour, linewidth=0.8, label=f"Expected {name}")
    counts.set(xlabel="z", ylabel="Training events per unit of z")
    legend_above(counts)
    fractions.stairs(group.fact("fractions"), edges, color="black")
    fractions.set(xlabel="z", ylabel="Signal fraction")
    return figure


def training_figure(groups: Mapping[str, Group], alongside: Sequence[Group] = ()) -> Figure:
    """Every replica's accuracy over the epochs, in one panel for each title, on a scale that fits `alongside` too.

    One epoch does most of the learning, so the rise from the untrained networks gets a strip of its own below.
    """
    starts = [group.finished[0].curves.get("untrained_accuracy") for group in groups.values()]
    figure, panels = new_figure(len(groups), 2, size=(4.4, 2.2)) if any(starts) else new_figure(len(groups))
    limits = _limits([curve(group, "accuracy") for group in (*groups.values(), *alongside)])
    for column, ((title, group), start) in enumerate(zip(groups.items(), starts, strict=True)):
        axes, accuracies, colour = panels[column], curve(group, "accuracy"), _colour(rank(group))
        draw_accuracies(axes, accuracies, colour)
        axes.set(ylabel="Held-out accuracy", ylim=limits)
        _title(axes, title)
        if any(starts):
            strip = panels[len(groups) + column]
            strip.get_gridspec().set_height_ratios([5, 2])
            strip.sharex(axes)
            draw_accuracies(strip, accuracies, colour, start)
            strip.set(ylabel="Whole range", ylim=(0, 1.02))
            note = "Epoch 0 is the untrained network" if start else "This run did not record epoch 0"
            strip.text(0.98, 0.08, note, transform=strip.transAxes, ha="right", fontsize=8)
    for axes in panels[-len(groups) :]:
        axes.set_xlabel("Epoch")
    figure.supxlabel("Each line is a replica", fontsize=8)
    return figure


def roc_figure(conditions: Mapping[str, Sequence[Series]], improvement: bool = False) -> Figure:
    """One panel for each title, with the first group of each series, and below it the significance improvement."""
    drawers = [draw_roc, draw_improvement] if improvement else [draw_roc]
    figure, panels = new_figure(len(conditions), len(drawers))
    for axes, (drawer, (title, lines)) in zip(panels, product(drawers, conditions.items()), strict=True):
        for index, line in zip(_style_numbers(lines), lines, strict=True):
            style = {"label": line.label, "color": _colour(index), "linestyle": ("-", "--", "-.", ":")[index % 4]}
            drawer(axes, curve(line.groups[0], "roc"), _background_events(line.groups[0]), **style)
        _title(axes, title)
        if drawer is draw_roc:
            # Each panel has its own methods, and so its own legend, which takes the title's place.
            legend_above(axes, 2, axes.get_title())
            axes.set_title("")
    return figure


def spectra_figure(lines: Sequence[Series]) -> Figure:
    """The background's z above and below the loose cut, for the last group of each series."""
    columns = min(2, len(lines))
    figure, panels = new_figure(columns, -(-len(lines) // columns), size=(4.4, 3.7))
    for axes, line in zip(panels, lines, strict=False):
        group = line.groups[-1]
        title = line.label + ("" if group.fact("z") else f", {sorting_text(*sorting(group))}")
        draw_spectra(axes, curve(group, "spectra"), group.fact("edges"), group.fact("z", "z"), title)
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
            noise = [quartiles(group, f"{metric}_noise")[1] for group in line.groups]
            if np.isfinite(noise).any():
                axes.plot(x, noise, ":", color=_colour(index), linewidth=1)
                axes.plot([], [], ":", color="black", linewidth=1, label="Noise alone")
        axes.set(ylabel=AXIS_LABELS[metric], **x_axis)
        axes.ticklabel_format(axis="y", useOffset=False)
        if metric.startswith("sculpting"):
            axes.set_ylim(bottom=0)
        _title(axes, title)
    _legend_below(figure, panels, 2 if len(metrics) == 1 else 4, BARS)
    return figure


def zoomed_figure(
    lines: Sequence[Series], close: Sequence[Series], metric: str, position: Callable[[Group], float], **x_axis: Any
) -> Figure:
    """A trend, and beside it the same on the scale of the `close` series, unless those are none or all."""
    if len(close) in (0, len(lines)):
        return trend_figure({"": lines}, [metric], position, **x_axis)
    figure = trend_figure({"": lines}, [metric, metric], position, **x_axis)
    whole, zoomed = figure.axes
    zoomed.set_ylim(_limits([quartiles(group, metric) for line in close for group in line.groups]))
    _title(whole, "All methods")
    _title(zoomed, f"Zoomed in on {' and '.join(dict.fromkeys(TITLES[kind(line.groups[0])] for line in close))}")
    return figure


def _legend_below(figure: Figure, panels: Sequence[Any], columns: int = 2, title: str | None = None) -> None:
    entries = {
        label: handle for axes in panels for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    look = {"ncols": columns, "frameon": False, "fontsize": 8, "title_fontsize": 8}
    figure.legend(entries.values(), entries, loc="outside lower center", title=title, **look)


def _limits(arrays: Sequence[Any]) -> tuple[float, float]:
    low, high = min(map(np.min, arrays)), max(map(np.max, arrays))
    margin = 0.08 * (high - low) or 0.01
    return low - margin, high + margin


def _background_events(group: Group) -> float:
    """For a record that does not count them, the toy's settings give the number."""
    by_share = group.fact("held_out_events") * (1 - group.settings.get("data.signal_share", 0))
    return group.fact("held_out_background", by_share)


def _style_numbers(lines: Sequence[Series]) -> Sequence[int]:
    """A method keeps its colour from figure to figure, unless it is drawn twice."""
    ranks = [rank(line.groups[0]) for line in lines]
    return ranks if len(set(map(_colour, ranks))) == len(ranks) else range(len(lines))


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _title(axes: Any, text: str) -> None:
    axes.set_title(textwrap.fill(text[:1].upper() + text[1:], TITLE_WIDTH), fontsize=9)


def _share_y(panels: Sequence[Any]) -> None:
    lows, highs = zip(*(axes.get_ylim() for axes in panels), strict=True)
    for axes in panels:
        axes.set_ylim(min(lows), max(highs))
