"""A sum of small decision trees, as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from suite.core.saved_model import Portable

# The answers to all of a tree's splits fit into one byte, by which a table gives the value.
LEAVES = 8
SPLITS = LEAVES - 1
# Events, and trees or questions, of one pass, whose arrays then stay in a core's cache.
CPU_EVENTS, GPU_EVENTS, ROWS_A_PASS = 2048, 1 << 18, 64


@dataclass(frozen=True)
class Tree:
    """Split 0 is the root. A smaller tree leaves the last splits and leaves unused."""

    inputs: np.ndarray  # [SPLITS], what each split looks at
    thresholds: np.ndarray  # [SPLITS], above which an event goes right
    children: np.ndarray  # [SPLITS, 2], left and right: a split's number, or SPLITS plus a leaf's
    values: np.ndarray  # [LEAVES]


def leaf_table(children: np.ndarray) -> np.ndarray:
    """From [trees, SPLITS, 2] to [trees, 2 ** SPLITS]: the leaf that is reached where bit n answers split n."""
    answers, trees = np.arange(2**SPLITS), np.arange(len(children))[:, None]
    nodes = np.zeros((len(children), len(answers)), np.int64)
    for _ in range(SPLITS):
        splits = nodes.clip(max=SPLITS - 1)
        nodes = np.where(nodes < SPLITS, children[trees, splits, answers >> splits & 1], nodes)
    return nodes - SPLITS


class Forest(Portable):
    """From [inputs, events] to each event's sum over the trees. The buffers are the fields of `Tree`, stacked."""

    inputs: Tensor
    thresholds: Tensor
    children_of: Tensor
    values: Tensor

    def __init__(self, trees: int = 0) -> None:
        super().__init__(trees=trees)
        self.register_buffer("inputs", torch.zeros(trees, SPLITS, dtype=torch.int64))
        self.register_buffer("thresholds", torch.zeros(trees, SPLITS))
        self.register_buffer("children_of", torch.full((trees, SPLITS, 2), SPLITS, dtype=torch.uint8))
        self.register_buffer("values", torch.zeros(trees, LEAVES))

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> "Forest":
        forest = cls(len(trees))
        for buffer, *rows in zip(forest.buffers(), *(vars(tree).values() for tree in trees), strict=True):
            buffer.copy_(torch.from_numpy(np.array(rows)).view_as(buffer))
        return forest

    def forward(self, inputs: Tensor) -> Tensor:
        if not len(self.values):
            return inputs.new_zeros(inputs.shape[1])
        asked, thresholds, questions, leaves = (part.to(inputs.device) for part in self._plan)
        passes = list(zip(questions.split(ROWS_A_PASS), self.values.gather(1, leaves).split(ROWS_A_PASS), strict=True))
        sums = []
        for piece in inputs.split(CPU_EVENTS if inputs.is_cpu else GPU_EVENTS, dim=1):
            piece, above = piece.contiguous(), piece.new_empty(len(asked), piece.shape[1], dtype=torch.uint8)
            # PyTorch compares with vector instructions only where the result has the operands' type.
            for rows, cuts, part in zip(
                *(whole.split(ROWS_A_PASS) for whole in (asked, thresholds, above)), strict=True
            ):
                part.copy_(piece.index_select(0, rows).gt_(cuts))
            # In float64, the order of the sum, which changes with the number of events, changes no score.
            total = piece.new_zeros(piece.shape[1], dtype=torch.float64)
            for splits, table in passes:
                answers = above.index_select(0, splits[:, 0])
                for split in range(1, SPLITS):
                    answers.add_(above.index_select(0, splits[:, split]), alpha=1 << split)
                total += table.gather(1, answers.long()).sum(dim=0, dtype=torch.float64)
            sums.append(total.float())
        return torch.cat(sums)

    @cached_property
    def _plan(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Trees share most of their questions, so each is asked once."""
        pairs = torch.stack([self.inputs.double(), self.thresholds.double()], dim=2).cpu()
        distinct, questions = pairs.flatten(0, 1).unique(dim=0, return_inverse=True)
        leaves = torch.from_numpy(leaf_table(self.children_of.cpu().numpy()))
        return distinct[:, 0].long(), distinct[:, 1:].float(), questions.view(-1, SPLITS), leaves


class Blend(Portable):
    """Joins networks' logits, [replicas, events], to a forest whose values hold its weight already."""

    def __init__(self, forest: Forest, network_weight: float, offset: float) -> None:
        super().__init__(forest=forest, network_weight=network_weight, offset=offset)
        self.forest = forest
        self.network_weight = network_weight
        self.offset = offset

    def forward(self, logits: Tensor, inputs: Tensor) -> Tensor:
        return self.network_weight * logits + (self.forest(inputs) + self.offset)
