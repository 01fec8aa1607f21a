"""How every histogram of z is drawn: for each unit of z, with error bars, and with the legend clear of the data."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from suite.core.plotting import new_figure


def draw_points(axes: Any, edges: ArrayLike, values: ArrayLike, errors: ArrayLike, **style: Any) -> None:
    """A point for each bin, whose horizontal bar spans it."""
    edges, values, errors = (np.array(numbers, dtype=float) for numbers in (edges, values, errors))
    style = {"fmt": "o", "markersize": 2.5, "elinewidth": 0.8} | style
    axes.errorbar((edges[1:] + edges[:-1]) / 2, values, errors, np.diff(edges) / 2, **style)


def draw_counts(axes: Any, edges: ArrayLike, counts: ArrayLike, errors: ArrayLike, **style: Any) -> None:
    """Divided by the bins' widths."""
    widths = np.diff(np.array(edges, dtype=float))
    draw_points(axes, edges, *(np.array([counts, errors], dtype=float) / widths), **style)


def draw_pulls(axes: Any, edges: ArrayLike, pulls: ArrayLike) -> None:
    pulls = np.array(pulls, dtype=float)
    reach = max(3.5, 1.1 * np.nanmax(abs(pulls)))
    axes.axhspan(-2, 2, color="0.93", linewidth=0, zorder=0)
    axes.stairs(pulls, edges, fill=True, color="0.4")
    axes.set(ylabel="Pull", ylim=(-reach, reach))


def label_z(axes: Any, z: str) -> None:
    """A user's name is never read as mathematics."""
    axes.set_xlabel(z, parse_math=False)


def scale_z(axes: Any, edges: ArrayLike) -> None:
    """Logarithmic where a long tail, as of a momentum, would squeeze most bins into a corner."""
    edges = np.array(edges, dtype=float)
    if edges[0] >= 0 and edges[-1] > 10 * (middle := np.median(edges)) > 0:
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(middle)), linscale=0.7)
        axes.set_xlim(edges[0], edges[-1])


def label_density(axes: Any, z: str, what: str = "Events") -> None:
    axes.set_ylabel(f"{what} per unit of {z}", parse_math=False)


def legend_above(axes: Any, columns: int = 2, title: str | None = None) -> None:
    legend = axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False, fontsize=8, borderaxespad=0.2
    )
    if title:
        legend.set_title(title, {"size": 8})
        legend.set_alignment("left")
        legend.get_title().set_parse_math(False)


def stacked_figure(columns: int = 1, lower_share: float = 0.25) -> tuple[Figure, list[tuple[Any, Any]]]:
    """For each column, a main panel and a lower one that share z."""
    figure, panels = new_figure(columns, 2, size=(6.0, 2.5))
    panels[0].get_gridspec().set_height_ratios([1 - lower_share, lower_share])
    pairs = list(zip(panels[:columns], panels[columns:], strict=True))
    for upper, lower in pairs:
        lower.sharex(upper)
        upper.tick_params(labelbottom=False)
    figure.align_ylabels()
    return figure, pairs
