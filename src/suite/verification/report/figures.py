"""Accuracy against labelled pairs."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from suite.core.plotting import COLOURS, new_figure
from suite.core.report.groups import Group, split_by
from suite.verification.report.layout import CONTROL, FUSION, OUTSIDE_DATA_MARK, PAIRING_MARK, Block
from suite.verification.report.published import Labeled, published

ACCURACY = "test/accuracy"
MOST_COLUMNS = 3
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, BLACK, GREY = COLOURS
LOOKS = {
    "pca": (GREY, "X"),
    "ddml": (SKY, "v"),
    "pseudo_label": (PINK, "^"),
    "ae_siamese": (ORANGE, "D"),
    "seven": (GREEN, "s"),
    "vervat": (BLUE, "o"),
    CONTROL: (BLACK, "."),
    FUSION: (VERMILION, "*"),
}
OTHER_LOOKS = (("#882255", "P"), ("#999933", "h"), ("#332288", "<"), ("#663300", ">"))
PUBLISHED_STYLE: dict[str, Any] = {"color": BLUE, "marker": "o", "markerfacecolor": "white", "linestyle": ":"}


def accuracy_figure(blocks: list[Block]) -> Figure:
    """One panel a block. The blocks share a budget."""
    columns = 2 if len(blocks) == 4 else min(len(blocks), MOST_COLUMNS)
    size = (4.0, 3.9) if columns > 1 else (5.6, 4.2)
    figure, panels = new_figure(columns, math.ceil(len(blocks) / columns), size)
    others = sorted({row.method for block in blocks for row in block.rows} - set(LOOKS))
    looks = LOOKS | dict(zip(others, itertools.cycle(OTHER_LOOKS)))
    legend: dict[str, Line2D] = {}
    for axes, block in zip(panels, blocks, strict=False):
        if len(block.columns) == 1 and len(block.rows) <= len(LOOKS) + 1 and not any(r.variant for r in block.rows):
            _draw_seeds(axes, block, looks)
        else:
            legend |= _draw_curves(axes, block, looks)
        axes.set_title(block.title, fontsize=11)
    for axes in panels[::columns]:
        axes.set_ylabel("Test accuracy (%)")
    for axes in panels[len(blocks) :]:
        axes.remove()
    if legend:
        width = len(legend) if len(legend) <= 3 * columns else math.ceil(len(legend) / (2 if columns > 1 else 4))
        figure.legend(
            legend.values(), legend, loc="outside lower center", ncols=width, frameon=False, fontsize=9, columnspacing=1
        )
    remark = f"Mean and standard deviation over seeds, {blocks[0].budget} budget."
    if any(row.uses_pairing for block in blocks for row in block.rows):
        remark += ("\n" if columns == 1 else " ") + f"{PAIRING_MARK} Also learns from the unlabelled pairing."
    if len({bool(row.facts("augmentation")) for block in blocks for row in block.rows}) > 1:
        remark += ("\n" if columns == 1 else " ") + "Only fusion augments, and it may see more pixels."
    if any(row.facts("outside_data") for block in blocks for row in block.rows):
        remark += f"\n{OUTSIDE_DATA_MARK} Uses outside data."
    figure.suptitle(remark, fontsize=9, color="0.35")
    return figure


def draw_means(axes: Any, positions: Sequence[float], groups: Sequence[Group], **style: Any) -> Line2D:
    """A group without an accuracy leaves a gap, and one with a single seed has no bar."""

    def percent(value: float | None) -> float:
        return math.nan if value is None else 100 * value

    means = [percent(group.mean(ACCURACY)) for group in groups]
    spreads = [percent(group.spread(ACCURACY)) for group in groups]
    return axes.errorbar(positions, means, spreads, elinewidth=0.8, **style).lines[0]


def _draw_curves(axes: Any, block: Block, looks: dict[str, tuple[str, str]]) -> dict[str, Line2D]:
    # Evenly spaced: on a true scale, the last two columns of LFW and of the signatures would overlap.
    places: dict[Labeled, int] = {labeled: place for place, labeled in enumerate(block.columns)}
    methods = split_by(block.rows, lambda row: row.method)
    legend = {}
    for number, (method, rows) in enumerate(methods.items()):
        colour, marker = looks[method]
        shift = 0.025 * (number - (len(methods) - 1) / 2)
        bold = method == "vervat" and len(rows) == 1
        style = {"linewidth": 2.4 if bold else 1.2, "markersize": 6.5 if bold else 5, "zorder": 3 + bold}
        for row in rows:
            shown = [labeled for labeled in places if labeled in row.cells]
            positions, groups = [places[c] + shift for c in shown], [row.cells[c] for c in shown]
            dashes = "--" if method == CONTROL else "-"
            line = draw_means(axes, positions, groups, color=colour, marker=marker, linestyle=dashes, **style)
        legend[rows[0].method_title + ", each configuration" * (len(rows) > 1)] = line
    theirs = {place: value for c, place in places.items() if (value := published(block.data, "vervat", c))}
    if theirs:
        (legend["VerVAT, published"],) = axes.plot(list(theirs), list(theirs.values()), **PUBLISHED_STYLE)
    axes.set_xticks(list(places.values()), [_tick(block, labeled) for labeled in places])
    axes.set(xlabel="Labelled pairs", xlim=(-0.3, len(places) - 0.7))
    axes.grid(visible=False, axis="x")
    return legend


def _draw_seeds(axes: Any, block: Block, looks: dict[str, tuple[str, str]]) -> None:
    """One label count makes no curve, so the methods stand side by side, with a dot for each seed."""
    (labeled,) = block.columns
    for place, row in enumerate(block.rows):
        colour, group = looks[row.method][0], row.cells[labeled]
        values = [100 * value for value in group.values(ACCURACY).values()]
        axes.plot([place + 0.1] * len(values), values, ".", color=colour, alpha=0.45)
        draw_means(axes, [place], [group], color=colour, marker="o", markersize=8, capsize=4)
    slant = {"rotation": 30, "ha": "right"} if len(block.rows) > 3 else {}
    axes.set_xticks(range(len(block.rows)), [row.title for row in block.rows], **slant)
    axes.set(
        xlabel=f"Labelled pairs: {_tick(block, labeled)}. Small dots are seeds.", xlim=(-0.6, len(block.rows) - 0.4)
    )
    axes.grid(visible=False, axis="x")


def _tick(block: Block, labeled: Labeled) -> str:
    counts = {row.cells[labeled].fact("labeled_pairs") for row in block.rows if labeled in row.cells} - {None}
    return f"all ({counts.pop()})" if labeled == "all" and len(counts) == 1 else str(labeled)
