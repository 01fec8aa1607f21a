"""Many small networks evaluated as one. Every parameter's first axis is the replica, and nothing mixes along it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from suite.core.errors import SuiteError
from suite.core.io.tables import require_columns
from suite.core.saved_model import Portable
from suite.weak.io.base import Chunk
from suite.weak.trees.forest import Blend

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
        pieces = [self.layers[-1](self.hidden(piece)) for piece in inputs.split(events, dim=2)]
        return (pieces[0] if len(pieces) == 1 else torch.cat(pieces, dim=2)).float()

    def hidden(self, inputs: Tensor) -> Tensor:
        """What the last layer is given."""
        values = inputs.contiguous().expand(self.replicas, -1, -1)
        for layer in list(self.layers)[:-1]:
            values = layer(values).relu_()
        return values


class Classifier(Portable):
    """The replicas that a method trains, and the scaling of their inputs, which are [events, features]."""

    centre: Tensor
    scale: Tensor

    def __init__(self, feature_names: list[str], hidden: list[int], replicas: int, blend: Blend | None = None) -> None:
        super().__init__(feature_names=feature_names, hidden=hidden, replicas=replicas)
        self.feature_names = feature_names
        self.replicas = replicas
        self.network = ReplicaNetwork(replicas, len(feature_names), hidden, 1)
        self.register_buffer("centre", torch.zeros(len(feature_names)))
        self.register_buffer("scale", torch.ones(len(feature_names)))
        self.set_blend(blend)

    def set_blend(self, blend: Blend | None) -> None:
        """Add trees, which all replicas share."""
        self.blend = None if blend is None else blend.to(self.centre.device)
        self.arguments.pop("blend", None)
        self.arguments |= {} if blend is None else {"blend": blend}

    def fit_scaling(self, features: Tensor) -> None:
        spread, centre = torch.std_mean(features, dim=0, correction=0)
        self.centre.copy_(centre)
        self.scale.copy_(torch.where(spread > 0, spread, 1))

    def logits(self, features: Tensor | ArrayLike) -> Tensor:
        """[replicas, events]. Rank by these: in float32 the sigmoid merges confident scores."""
        inputs = self._inputs(features)
        logits = self.network(self._scaled(inputs))[:, 0]
        return logits if self.blend is None else self.blend(logits, inputs.T)

    def hidden(self, features: Tensor) -> Tensor:
        """[replicas, width, events]: the last hidden layer."""
        return self.network.hidden(self._scaled(self._inputs(features)))

    def scores(self, features: Tensor | ArrayLike) -> Tensor:
        """[replicas, events], in 0..1."""
        return self.logits(features).sigmoid()

    def forward(self, features: Tensor | ArrayLike) -> Tensor:
        """Each event's score, as the mean over the replicas."""
        return self.scores(features).mean(dim=0)

    def _inputs(self, features: Tensor | ArrayLike) -> Tensor:
        return event_matrix(features, self.feature_names).to(self.centre)

    def _scaled(self, inputs: Tensor) -> Tensor:
        return ((inputs - self.centre) / self.scale).T[None]


def pooled_logits(logits: Tensor) -> Tensor:
    """From [replicas, events] to [1, events]: the logit of the mean score, which is what a model delivers."""
    signal, background = (functional.logsigmoid(side).logsumexp(dim=0, keepdim=True) for side in (logits, -logits))
    return signal - background


def event_matrix(events: Any, columns: list[str]) -> Tensor:
    """[events, columns], by name from a data frame or a mapping. A tensor passes through without a copy."""

    def refusal(given: str) -> SuiteError:
        return SuiteError(
            f"The model takes [events, {len(columns)}] with the columns {columns}, and was given {given}."
        )

    if isinstance(events, pd.DataFrame | Mapping):
        spelled = require_columns(columns, [name for name in events if isinstance(name, str)], "The table").values()
        table = Chunk(pd.DataFrame({name: events[name] for name in spelled}, copy=False), "The table")
        events = torch.from_numpy(table.matrix(list(spelled))).T
    elif not isinstance(events, Tensor):
        try:
            events = torch.from_numpy(np.array(events, dtype=np.float64))
        except (TypeError, ValueError) as error:
            raise refusal(f"no table of numbers ({error})") from error
    # The scaling would broadcast a single column over all features.
    if events.ndim != 2 or events.shape[1] != len(columns):
        raise refusal(f"the shape {list(events.shape)}")
    return events
