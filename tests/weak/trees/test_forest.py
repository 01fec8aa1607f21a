import numpy as np
import pytest
import torch

from suite.weak.trees.forest import LEAVES, SPLITS, Forest, Tree


def random_tree(rng, inputs):
    children, open_ends = np.full((SPLITS, 2), SPLITS), [(0, 0), (0, 1)]
    for split in range(1, rng.integers(1, LEAVES)):
        children[open_ends.pop(rng.integers(len(open_ends)))] = split
        open_ends += [(split, 0), (split, 1)]
    for leaf, end in enumerate(open_ends):
        children[end] = SPLITS + leaf
    return Tree(rng.integers(inputs, size=SPLITS), rng.integers(-2, 3, SPLITS) / 2, children, rng.normal(size=LEAVES))


def walk(tree, event):
    node = 0
    while node < SPLITS:
        node = tree.children[node, int(event[tree.inputs[node]] > tree.thresholds[node])]
    return tree.values[node - SPLITS]


@pytest.mark.parametrize("count", [0, 1, 150])
def test_a_forest_sums_the_leaves_that_a_walk_down_each_tree_reaches(count):
    rng = np.random.default_rng(count)
    trees, events = [random_tree(rng, 3) for _ in range(count)], rng.integers(-4, 5, (60, 3)) / 4
    expected = [sum(walk(tree, event) for tree in trees) for event in events]
    forest, inputs = Forest.of(trees), torch.tensor(events).float().T
    assert forest(inputs).tolist() == pytest.approx(expected, abs=1e-5)
    assert forest(inputs.repeat(1, 50))[-60:].equal(forest(inputs)) and not len(forest(inputs[:, :0]))
