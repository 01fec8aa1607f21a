"""The quick part of `fusion`, which every fold repeats: principal components, the graph, and the views."""

from dataclasses import dataclass

import torch
from torch import Tensor

from suite.verification.data.partners import components
from suite.verification.fusion.embedding import Spaces, View, graph_points
from suite.verification.fusion.representations.diffusion import Diffusion
from suite.verification.fusion.representations.neighbours import mutual_neighbours

# Powers of a component's variance: the graph's points are half whitened, and the whitened view nearly fully.
GRAPH_WHITENING, VIEW_WHITENING = 0.25, 0.4
DIFFUSION_STEPS = {"diffusion_short": 16, "diffusion_long": 128}
# All the mutual nearest neighbours together count as this many labelled positives.
NEIGHBOURS_WORTH = 100


@dataclass
class Views:
    coefficients: Tensor  # from `products` to `components`, [basis images, components]
    diffusion: Diffusion
    spaces: Spaces  # of all the images at hand
    views: dict[str, View]
    likeness: Tensor  # the images in the view that best tells, without labels, which are of one identity

    def squared_distances(self, pairs: Tensor) -> dict[str, Tensor]:
        first, second = ({name: values[rows] for name, values in self.spaces.items()} for rows in pairs.T)
        return {name: (view(first) - view(second)).square().sum(dim=1) for name, view in self.views.items()}


def fit_views(described: Spaces, visible: Tensor, positives: Tensor, directions: int, self_training: bool) -> Views:
    """Fit on the rows `visible` of the sample, and on the pairs `positives`. All other rows are new images."""
    spaces = dict(described)
    products = spaces.pop("products")
    basis = visible[visible < products.shape[1]]
    coefficients, variances = _principal_components(products, basis, min(directions, len(basis)))
    coefficients *= variances**-GRAPH_WHITENING
    spaces["components"] = products @ coefficients
    points = graph_points(spaces)
    diffusion = Diffusion(len(visible), points.shape[1]).to(points.device)
    new = torch.ones_like(points[:, 0], dtype=torch.bool).index_fill_(0, visible, False)
    spaces["diffusion"] = points.new_empty(len(points), len(diffusion.eigenvalues))
    spaces["diffusion"][visible] = diffusion.fit(points[visible])
    spaces["diffusion"][new] = diffusion(points[new])

    def view(space: str, scale: Tensor | None = None) -> View:
        made = View(space, [spaces[space].shape[1]]).to(points.device)
        made.centre.copy_(spaces[space][visible].mean(dim=0))
        made.transform[:] = 1 if scale is None else scale
        return made

    views = {
        "fisher": view("sketch"),
        "fisher_whitened": view("components", variances ** (GRAPH_WHITENING - VIEW_WHITENING)),
    }
    views |= {name: view(space) for name, space in (("contrastive", "network"), ("pretrained",) * 2) if space in spaces}
    views |= {name: view("diffusion", diffusion.eigenvalues**steps) for name, steps in DIFFUSION_STEPS.items()}

    starts = {"fisher": view("components", variances**GRAPH_WHITENING), "diffusion": views["diffusion_short"]}
    starts |= {name: views[name] for name in ("contrastive", "pretrained") if name in views}
    likeness = views.get("pretrained", views["fisher_whitened"])(spaces)
    alike = basis[mutual_neighbours(likeness[basis])] if self_training else positives[:0]
    views |= {f"{name}_adapted": _adapted(start, spaces, positives, alike) for name, start in starts.items()}
    return Views(coefficients, diffusion, spaces, views, likeness)


def _principal_components(products: Tensor, rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Kernel PCA of those `rows` of the basis: the coefficients of unit directions, and their relative variances."""
    vectors, values, _ = torch.svd_lowrank(products[rows][:, rows], q=min(count + count // 4, len(rows)), niter=1)
    # Repeated images leave directions that hold only rounding noise.
    values = values[:count].clamp_min(1e-3 * values[0] + 1e-9)
    coefficients = products.new_zeros(products.shape[1], count)
    coefficients[rows] = vectors[:, :count] * values.rsqrt()
    return coefficients, values / values.mean()


def _adapted(start: View, spaces: Spaces, positives: Tensor, alike: Tensor) -> View:
    """`start`, with the directions shrunk in which images of one identity differ."""
    points = start(spaces)
    scatter = within_identity_scatter(points, positives)
    differences = points[alike[:, 0]] - points[alike[:, 1]]
    scatter += differences.T @ differences * (min(NEIGHBOURS_WORTH / max(len(alike), 1), 1) / 2)
    relative = scatter / (scatter.diagonal().mean() + 1e-12)
    identity = torch.eye(len(scatter), device=scatter.device)
    adapted = View(start.space, [len(scatter)] * 2).to(scatter.device)
    adapted.centre.copy_(start.centre)
    adapted.transform.copy_(start.transform[:, None] * torch.linalg.inv(relative + identity))
    return adapted


def within_identity_scatter(points: Tensor, positives: Tensor) -> Tensor:
    """The scatter of points around the mean of all that chains of positive pairs join them to."""
    rows = positives.unique()
    joined = torch.from_numpy(components(positives.cpu().numpy(), len(points))).to(points.device)
    groups = joined[rows].unique(return_inverse=True)[1]
    sizes = groups.bincount()
    means = points.new_zeros(len(sizes), points.shape[1]).index_add_(0, groups, points[rows]) / sizes[:, None]
    deviations = points[rows] - means[groups]
    return deviations.T @ deviations
