"""Boosting one series of trees for each fold, without that fold's events, until their likelihood stops rising.

LightGBM chooses the splits. The leaves' values are set here, since a group ties together the events of several leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import lightgbm
import numpy as np
from scipy.special import logit, ndtr

from suite.weak.trees.forest import LEAVES, SPLITS, Tree, leaf_table
from suite.weak.trees.likelihoods import Likelihood

# The quantiles at which a tree may cut. They crowd towards the tails, where a faint signal may lie.
CUT_LEVELS = ndtr(np.linspace(-3.5, 3.5, 126))
QUANTILE_EVENTS = 100_000
PATIENCE = 10
# With less than this to learn, in nats, luck decides what a series finds, so all are grown again with other draws.
FAINT_GAIN, MOST_REPEATS = 50, 3
LIGHTGBM = {
    "objective": "none",
    # On macOS, a second team of OpenMP threads beside PyTorch's crashes the process.
    "num_threads": 1,
    "verbosity": -1,
    "force_col_wise": True,
    "min_data_in_bin": 1,
    "min_sum_hessian_in_leaf": 1e-9,
    "feature_pre_filter": False,
}


@dataclass(frozen=True)
class Growth:
    leaves: int = 6
    rate: float = 0.2
    # Of the units for each tree, and of the inputs for each split.
    unit_share: float = 0.6
    input_share: float = 0.6
    # The precision of a Gaussian prior on a leaf's value.
    prior: float = 0.2
    least_events: int = 40
    # A faint signal shows in the mean of the series well before it does in one, so the first rounds are always taken.
    least_rounds: int = 24
    most_rounds: int = 120
    # The rounds go on to this multiple of the best one's number.
    overrun: float = 1.0


@dataclass(frozen=True)
class Boosted:
    trees: list[Tree]  # their sum is the mean of the series' logits, less that of the share of signal
    held_out: np.ndarray  # [events], the same from the series that never saw the event
    usage: np.ndarray  # [series, inputs], what the splits of each input have gained
    gain: float  # of the held-out log-likelihood, at its best


class Grid:
    """The inputs as the numbers of their cells between the cuts."""

    def __init__(self, inputs: np.ndarray) -> None:
        sample = inputs[:, :: -(-inputs.shape[1] // QUANTILE_EVENTS)]
        self.cuts = [_cuts(row) for row in sample]
        self.cells = np.stack(
            [cuts.searchsorted(row).astype(np.uint8) for cuts, row in zip(self.cuts, inputs, strict=True)]
        )
        self.data_set = lightgbm.Dataset(self.cells.T.astype(np.float32), params=LIGHTGBM).construct()


class Series:
    def __init__(self, grid: Grid, likelihood: Likelihood, seen: np.ndarray, growth: Growth, seed: int) -> None:
        """`seen` is [units]."""
        self.grid = grid
        self.likelihood = likelihood
        self.seen = seen
        self.growth = growth
        self.rng = np.random.default_rng(seed)
        options: dict[str, Any] = {
            "num_leaves": growth.leaves,
            "feature_fraction_bynode": growth.input_share,
            "lambda_l2": growth.prior,
            "min_data_in_leaf": growth.least_events,
            "seed": seed,
        }
        if likelihood.groups is not None:
            options["feature_contri"] = [1 / _design_effect(row, likelihood.groups) for row in grid.cells]
        self.booster = lightgbm.Booster(LIGHTGBM | options, grid.data_set)
        self.logits = np.full(grid.cells.shape[1], logit(likelihood.signal_share), np.float32)
        self.expansion = likelihood.at(self.logits)

    def held_out_likelihood(self) -> float:
        return float(np.sum(self.expansion.terms * ~self.seen, dtype=float))

    def grow(self) -> Tree | None:
        groups = self.likelihood.groups
        drawn = self.seen & (self.rng.random(len(self.seen), np.float32) < self.growth.unit_share)
        drawn = drawn if groups is None else drawn[groups]
        gradient, information = self.expansion.gradient * drawn, self.expansion.information * drawn
        if self.booster.update(fobj=lambda *_: (-gradient, information)):
            return None
        last = self.booster.dump_model(1, self.booster.current_iteration() - 1)["tree_info"][0]
        inputs, children = np.zeros(SPLITS, int), np.full((SPLITS, 2), SPLITS)
        thresholds, answers = np.zeros(SPLITS, np.float32), np.zeros(len(self.logits), np.uint8)
        for split in _splits(last["tree_structure"]):
            number, row, cell = split["split_index"], split["split_feature"], int(split["threshold"])
            inputs[number], thresholds[number] = row, self.grid.cuts[row][cell]
            children[number] = [_number(split[side]) for side in ("left_child", "right_child")]
            answers += (self.grid.cells[row] > cell).view(np.uint8) * np.uint8(1 << number)
        leaves = leaf_table(children[None])[0].take(answers)
        steps = _newton_steps(leaves, gradient, information, groups, self.growth.prior)
        # Far from a faint signal's optimum, Newton's step is a factor on the score and not a step of its logit.
        values = (self.growth.rate * np.arcsinh(steps)).astype(np.float32)
        self.logits += values.take(leaves)
        self.expansion = self.likelihood.at(self.logits)
        return Tree(inputs, thresholds, children, values)


def boost(
    inputs: np.ndarray,
    noise: np.ndarray,
    likelihood: Likelihood,
    folds: np.ndarray,
    count: int,
    growth: Growth,
    seed: int,
) -> Boosted:
    """`inputs` is [inputs, events], to which each of `count` series adds its own `noise`. `folds` is [units]."""
    rng = np.random.default_rng(seed)
    grids = (
        [Grid(inputs + noise[:, None] * rng.standard_normal(inputs.shape, np.float32)) for _ in range(count)]
        if noise.any()
        else [Grid(inputs)] * count
    )
    # LightGBM refuses inputs that are all constant.
    if not all(np.ptp(grid.cells, axis=1).any() for grid in grids):
        return Boosted([], np.zeros(inputs.shape[1], np.float32), np.zeros((count, len(inputs))), 0)
    sets = [_boost_once(grids, likelihood, folds, growth, rng)]
    if sets[0].gain < FAINT_GAIN:
        more = growth.most_rounds // max(len(sets[0].trees) // count, growth.least_rounds) - 1
        sets += [_boost_once(grids, likelihood, folds, growth, rng) for _ in range(min(more, MOST_REPEATS))]
    trees = [replace(tree, values=tree.values / len(sets)) for one in sets for tree in one.trees]
    held_out, usage = np.mean([one.held_out for one in sets], axis=0), np.mean([one.usage for one in sets], axis=0)
    return Boosted(trees, held_out, usage, sets[0].gain)


def _boost_once(
    grids: list[Grid], likelihood: Likelihood, folds: np.ndarray, growth: Growth, rng: np.random.Generator
) -> Boosted:
    series = [Series(grid, likelihood, folds != n, growth, int(rng.integers(2**31))) for n, grid in enumerate(grids)]
    trees: list[Tree] = []
    reached = [sum(one.held_out_likelihood() for one in series)]
    # The mean of the series goes on gaining after each by itself has begun to overfit, so no round is taken back.
    for done in range(1, growth.most_rounds + 1):
        trees += [replace(tree, values=tree.values / len(series)) for one in series if (tree := one.grow())]
        reached.append(sum(one.held_out_likelihood() for one in series))
        if done >= max(growth.least_rounds, growth.overrun * int(np.argmax(reached)) + PATIENCE):
            break
    fold_of_event = folds if likelihood.groups is None else folds[likelihood.groups]
    held_out = np.choose(fold_of_event, [one.logits for one in series]) - np.float32(logit(likelihood.signal_share))
    usage = np.stack([one.booster.feature_importance("gain") for one in series])
    return Boosted(trees, held_out, usage, max(reached) - reached[0])


def _cuts(values: np.ndarray) -> np.ndarray:
    """Halfway between values, so that no rounding of an input moves a common value across one."""
    ordered = np.sort(values)
    lower = np.unique(ordered[(CUT_LEVELS * len(ordered)).astype(int)])
    upper = ordered[ordered.searchsorted(lower, "right").clip(max=len(ordered) - 1)]
    return lower + (upper - lower) / 2


def _newton_steps(
    leaves: np.ndarray, gradient: np.ndarray, information: np.ndarray, groups: np.ndarray | None, prior: float
) -> np.ndarray:
    if groups is None:
        matrix = np.diag(np.bincount(leaves, information, LEAVES))
    else:
        slopes = np.bincount(groups * LEAVES + leaves, np.sqrt(information), (groups.max() + 1) * LEAVES)
        matrix = slopes.reshape(-1, LEAVES).T @ slopes.reshape(-1, LEAVES)
    return np.linalg.solve(matrix + prior * np.eye(LEAVES), np.bincount(leaves, gradient, LEAVES))


def _design_effect(cells: np.ndarray, groups: np.ndarray) -> float:
    """By this factor LightGBM, which takes events as independent, overrates a split of an input that groups share."""
    deviations = cells - cells.mean()
    between = np.square(np.bincount(groups, deviations)).sum()
    return max(1, between / max(deviations @ deviations, 1e-30))


def _splits(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "split_index" in node:
        yield node
        yield from _splits(node["left_child"])
        yield from _splits(node["right_child"])


def _number(node: dict[str, Any]) -> int:
    return node["split_index"] if "split_index" in node else SPLITS + node["leaf_index"]
