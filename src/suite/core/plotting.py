"""One look for every figure. No pyplot, so no display and no global state are needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from suite.core.files import atomic

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")


def new_figure(columns: int = 1, rows: int = 1, size: tuple[float, float] = (4.4, 3.3)) -> tuple[Figure, list[Any]]:
    """A figure and its axes, row by row. `size` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25, linewidth=0.6)
        axes.set_axisbelow(True)
    return figure, panels


def save_figure(figure: Figure, path: Path, dpi: int = 150) -> None:
    """PNG or PDF by the suffix. A PDF carries no date, so the same figure gives the same file."""
    kind = path.suffix[1:]
    with atomic(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=dpi, metadata={"CreationDate": None} if kind == "pdf" else None)


def learning_curves(history: Sequence[Mapping[str, float]], panels: Mapping[str, Sequence[str]]) -> Figure:
    """One panel for each entry of `panels`, which maps an axis label to the curves drawn there."""
    figure, all_axes = new_figure(len(panels))
    for axes, (label, names) in zip(all_axes, panels.items(), strict=True):
        for name in names:
            if points := [(point["epoch"], point[name]) for point in history if name in point]:
                axes.plot(*zip(*points, strict=True), label=name, marker="." if len(history) < 30 else "")
        axes.set(xlabel="Epoch", ylabel=label)
        axes.xaxis.get_major_locator().set_params(integer=True)
        if len(axes.lines) > 1:
            axes.legend(frameon=False)
    return figure
