"""Many small networks evaluated as one. Every parameter's first axis is the replica, and nothing mixes along it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from suite.core.errors import SuiteError
from suite.core.saved_model import Portable

# Hidden activations of one pass. On a CPU, more than about this many fall out of the core's cache.
CPU_ACTIVATIONS, GPU_ACTIVATIONS = 400_000, 100_000_000


class ReplicaLinear(nn.Module):
    def __init__(self, replicas: int, inputs: int, outputs: int) -> None:
        super().__init__()
        # A generator for each, so that a replica starts from the same weights however many others there are.
        seed, bound = int(torch.randint(2**31, ())), inputs**-0.5
        generators = (torch.Generator().manual_seed(seed + replica) for replica in range(replicas))
        # The distribution of `nn.Linear`.
        drawn = torch.stack([torch.empty(outputs, inputs + 1).uniform_(-bound, bound, generator=g) for g in generators])
        self.weight = nn.Parameter(drawn[..., :-1].clone(memory_format=torch.contiguous_format))
        self.bias = nn.Parameter(drawn[..., -1:].clone(memory_format=torch.contiguous_format))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, self.weight, inputs)


class ReplicaNetwork(nn.Module):
    """ReLU networks from [replicas or 1, inputs, events] to [replicas, outputs, events].

    With the events on the last axis, a CPU fills its vector registers however few the inputs are.
    """

    def __init__(self, replicas: int, inputs: int, hidden: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.replicas = replicas
        self.activations_an_event = replicas * max([*hidden, outputs])
        self.layers = nn.ModuleList(ReplicaLinear(replicas, *sizes) for sizes in pairwise([inputs, *hidden, outputs]))

    def forward(self, inputs: Tensor) -> Tensor:
        events = max(64, (CPU_ACTIVATIONS if inputs.is_cpu else GPU_ACTIVATIONS) // self.activations_an_event)
        pieces = [self._pass(piece) for piece in inputs.split(events, dim=2)]
        return (pieces[0] if len(pieces) == 1 else torch.cat(pieces, dim=2)).float()

    def _pass(self, inputs: Tensor) -> Tensor:
        values = inputs.contiguous().expand(self.replicas, -1, -1)
        *hidden, last = self.layers
        for layer in hidden:
            values = layer(values).relu_()
        return last(values)


class Classifier(Portable):
    """The model that a run saves: its replicas, and the scaling of their inputs, which are [events, features]."""

    centre: Tensor
    scale: Tensor

    def __init__(self, feature_names: list[str], hidden: list[int], replicas: int) -> None:
        super().__init__(feature_names=feature_names, hidden=hidden, replicas=replicas)
        self.feature_names = feature_names
        self.replicas = replicas
        self.network = ReplicaNetwork(replicas, len(feature_names), hidden, 1)
        self.register_buffer("centre", torch.zeros(len(feature_names)))
        self.register_buffer("scale", torch.ones(len(feature_names)))

    def fit_scaling(self, features: Tensor) -> None:
        spread, centre = torch.std_mean(features, dim=0, correction=0)
        self.centre.copy_(centre)
        self.scale.copy_(torch.where(spread > 0, spread, 1))

    def logits(self, features: Tensor | ArrayLike) -> Tensor:
        """[replicas, events]. Rank by these: in float32 the sigmoid merges confident scores."""
        return self.network(((self._events(features) - self.centre) / self.scale).T[None])[:, 0]

    def scores(self, features: Tensor | ArrayLike) -> Tensor:
        """[replicas, events], in 0..1."""
        return self.logits(features).sigmoid()

    def forward(self, features: Tensor | ArrayLike) -> Tensor:
        """Each event's score, as the mean over the replicas."""
        return self.scores(features).mean(dim=0)

    def _events(self, features: Tensor | ArrayLike) -> Tensor:
        """A training batch passes through without a copy."""
        if not isinstance(features, Tensor):
            # A data frame names its columns, and another order would give wrong scores in silence.
            if (names := list(getattr(features, "columns", self.feature_names))) != self.feature_names:
                raise self._refusal(f"the columns {names}")
            try:
                features = torch.from_numpy(np.array(features, dtype=np.float64))
            except (TypeError, ValueError) as error:
                raise self._refusal(f"no table of numbers ({error})") from error
        # The scaling would broadcast a single column over all features.
        if features.ndim != 2 or features.shape[1] != len(self.feature_names):
            raise self._refusal(f"the shape {list(features.shape)}")
        return features.to(self.centre)

    def _refusal(self, given: str) -> SuiteError:
        shape = f"[events, {len(self.feature_names)}]"
        return SuiteError(f"The model takes {shape} with the columns {self.feature_names}, and was given {given}.")
