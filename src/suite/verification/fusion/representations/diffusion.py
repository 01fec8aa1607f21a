"""Diffusion maps (Coifman and Lafon 2006) on the training images' neighbour graph."""

import torch
from torch import Tensor
from torch.nn import functional

from suite.core.saved_model import Portable
from suite.verification.fusion.representations.neighbours import ROWS_A_PASS, neighbours_within

NEIGHBOURS = 10
IMAGES_A_NEIGHBOUR = 20  # a small graph gets fewer neighbours, or it would join all its classes
MODES = 64


class Diffusion(Portable):
    """Places a point at the mean of its nearest nodes, so a new image needs nothing of other new images."""

    points: Tensor
    coordinates: Tensor
    eigenvalues: Tensor

    def __init__(self, nodes: int, dim: int) -> None:
        super().__init__(nodes=nodes, dim=dim)
        self.neighbours = min(max(nodes // IMAGES_A_NEIGHBOUR, 2), NEIGHBOURS)
        self.register_buffer("points", torch.zeros(nodes, dim))
        self.register_buffer("coordinates", torch.zeros(nodes, min(MODES, nodes)))
        self.register_buffer("eigenvalues", torch.zeros(min(MODES, nodes)))

    def fit(self, points: Tensor) -> Tensor:
        """Returns where `forward` would place each node, were it not its own neighbour."""
        self.points.copy_(functional.normalize(points))
        cosines, nearest = neighbours_within(points, self.neighbours + 1)
        ends = nearest[:, : self.neighbours]
        starts = torch.arange(len(points), device=points.device)[:, None].expand_as(ends)
        edges = torch.stack([starts.flatten(), ends.flatten()])
        edges = torch.cat([edges, edges.flip(0)], dim=1)
        scale = edges[0].bincount().rsqrt()
        walk = torch.sparse_coo_tensor(edges, scale[edges].prod(dim=0), check_invariants=False).coalesce()
        # Subspace iteration, unlike Lanczos, is untroubled by a graph that falls into many pieces.
        modes = len(self.eigenvalues)
        vectors, values, _ = torch.svd_lowrank(walk, q=min(modes + modes // 2, len(points)), niter=12)
        # The constant mode outlasts all others and tells no two images apart, so it is taken out.
        constant = vectors.T @ functional.normalize(1 / scale, dim=0)
        values, rotation = torch.linalg.eigh(values.diag() - constant.outer(constant))
        self.coordinates.copy_(vectors @ rotation[:, -modes:] * scale[:, None])
        self.eigenvalues.copy_(values[-modes:].clamp_min(0) / values[-1])
        return self._among(cosines, nearest)

    def forward(self, points: Tensor) -> Tensor:
        count, pieces = min(self.neighbours + 1, len(self.points)), functional.normalize(points).split(ROWS_A_PASS)
        return torch.cat([self._among(*(piece @ self.points.T).topk(count)) for piece in pieces])

    def _among(self, cosines: Tensor, nodes: Tensor) -> Tensor:
        # The last neighbour has no weight, so a rounding error that swaps it with the next changes nothing.
        weights = functional.normalize(cosines - cosines[:, -1:] + 1e-9, p=1)
        return torch.einsum("nk,nkd->nd", weights, self.coordinates[nodes])
