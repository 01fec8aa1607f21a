"""The figures of one run."""

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from suite.core.plotting import new_figure
from suite.verification.scored_pairs import ScoredPairs


def roc_figure(scored: ScoredPairs, threshold: float, title: str) -> Figure:
    figure, (axes,) = new_figure()
    accepted = (scored.distances <= threshold).double()
    axes.plot(*scored.roc())
    axes.plot(accepted[~scored.same].mean(), accepted[scored.same].mean(), "o", label="Chosen threshold")
    axes.plot([0, 1], [0, 1], ":", color="grey", label="Chance")
    axes.set(xlabel="False-accept rate", ylabel="True-accept rate")
    axes.set_title(title, fontsize=9, parse_math=False)
    axes.legend(frameon=False, loc="lower right")
    return figure


def distance_figure(scored: ScoredPairs, hard_distances: Tensor, threshold: float, title: str) -> Figure:
    figure, (axes,) = new_figure()
    distances, same = scored.distances.numpy(), scored.same.numpy()
    edges = np.histogram_bin_edges(distances, bins=40)
    axes.hist(distances[same], edges, alpha=0.6, label="Same")
    axes.hist(distances[~same], edges, alpha=0.6, label="Different")
    if len(hard_distances):
        axes.hist(hard_distances.numpy(), edges, histtype="step", label="Hard negatives")
    axes.axvline(threshold, color="black", linestyle="--", label="Threshold")
    axes.set(xlabel="Distance", ylabel="Pairs")
    axes.set_title(title, fontsize=9, parse_math=False)
    axes.legend(frameon=False)
    return figure
