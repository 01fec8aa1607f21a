"""The model that `fusion` saves: representations, a view of each, and the views side by side."""

import hashlib
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from suite.core.saved_model import Portable
from suite.verification.fusion.representations.diffusion import Diffusion
from suite.verification.fusion.representations.fisher import FisherVectors
from suite.verification.fusion.representations.network import SmallNetwork

Spaces = dict[str, Tensor]  # a representation's name -> [images, dim]


def graph_points(spaces: Spaces) -> Tensor:
    """Neighbours on which two representations agree are wrong less often than those of either."""
    return torch.cat([functional.normalize(spaces[name]) for name in ("components", "network") if name in spaces], 1)


class ProjectedFisher(Portable):
    """Pixels -> the two short forms of their Fisher vectors."""

    projection: Tensor

    def __init__(self, fisher: FisherVectors, components: int) -> None:
        super().__init__(fisher=fisher, components=components)
        self.fisher = fisher
        self.register_buffer("projection", torch.zeros(fisher.length, components))
        # A run scores the same batches with the whole model and with each view, and this is nearly all of the cost.
        self.remembered: dict[bytes, Spaces] | None = None

    def forward(self, images: Tensor) -> Spaces:
        if self.remembered is None:
            return self._computed(images)
        key = hashlib.sha256(images.cpu().numpy().tobytes()).digest()
        if key not in self.remembered:
            self.remembered[key] = self._computed(images)
        return dict(self.remembered[key])

    def _computed(self, images: Tensor) -> Spaces:
        vectors = self.fisher(images)
        return {"sketch": self.fisher.sketch(vectors), "components": vectors @ self.projection}


class Representations(Portable):
    """Pixels -> every representation."""

    def __init__(
        self, fisher: ProjectedFisher, network: SmallNetwork | None, diffusion: Diffusion | None, pretrained: Any
    ) -> None:
        super().__init__(fisher=fisher, network=network, diffusion=diffusion, pretrained=pretrained)
        self.fisher, self.network, self.diffusion, self.pretrained = fisher, network, diffusion, pretrained

    def forward(self, images: Tensor) -> Spaces:
        spaces = self.fisher(images)
        if self.network is not None:
            spaces["network"] = self.network(images)
        if self.pretrained is not None:
            spaces["pretrained"] = self.pretrained.features(images)
        if self.diffusion is not None:
            spaces["diffusion"] = self.diffusion(graph_points(spaces))
        return spaces


class View(Portable):
    """One representation, centred, scaled along each axis or mapped by a matrix, and brought to unit length."""

    centre: Tensor
    transform: Tensor

    def __init__(self, space: str, shape: list[int]) -> None:
        super().__init__(space=space, shape=shape)
        self.space = space
        self.register_buffer("centre", torch.zeros(shape[0]))
        self.register_buffer("transform", torch.zeros(shape))

    def forward(self, spaces: Spaces) -> Tensor:
        centred = spaces[self.space] - self.centre
        return functional.normalize(centred @ self.transform if self.transform.ndim == 2 else centred * self.transform)


class FusedEmbedding(Portable):
    """Its squared distance is the weighted mean of its views'."""

    def __init__(self, representations: Representations, weights: dict[str, float], **views: View) -> None:
        super().__init__(representations=representations, weights=weights, **views)
        self.representations = representations
        self.weights = weights
        self.views = torch.nn.ModuleDict(views)

    def forward(self, images: Tensor) -> Tensor:
        spaces = self.representations(images)
        return torch.cat([self.views[name](spaces) * weight**0.5 for name, weight in self.weights.items()], dim=1)
