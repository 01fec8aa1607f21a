"""Fisher vectors of dense descriptors and their positions (Simonyan et al., "Fisher Vector Faces in the Wild")."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from suite.core.saved_model import Portable
from suite.verification.data.pairs import as_pixels
from suite.verification.fusion.representations.descriptors import CELLS, describe, map_channels
from suite.verification.fusion.representations.distortions import distort

DESCRIPTOR_DIM = 80
PLACES_A_COMPONENT = 7
MOST_COMPONENTS = 256
MIXTURE_IMAGES, MIXTURE_SAMPLE, MIXTURE_ROUNDS = 400, 80_000, 12
# Images are encoded in pieces with about this many descriptors, whose posteriors stay in a CPU's cache.
CPU_PLACES = 8192
SKETCH_DIM = 2048
DISTORTED_IMAGES = 768


class FisherVectors(Portable):
    """Pixels -> [images, length], of unit length. Only the gradients of the mixture's means are used.

    The components share their variances in appearance, and each has its own in position.
    """

    projection: Tensor
    means: Tensor
    variances: Tensor
    log_priors: Tensor
    centre: Tensor
    whitening: Tensor
    signs: Tensor

    def __init__(self, image_shape: tuple[int, int, int], mirror: bool) -> None:
        super().__init__(image_shape=image_shape, mirror=mirror)
        self.mirror = mirror
        self.register_buffer("projection", torch.zeros(DESCRIPTOR_DIM, map_channels(image_shape[0]) * CELLS**2))
        self.places = len(describe(torch.zeros(1, *image_shape), self.projection)[2])
        components, dim = min(self.places // PLACES_A_COMPONENT, MOST_COMPONENTS), DESCRIPTOR_DIM + 2
        self.length = components * dim
        self.register_buffer("means", torch.zeros(components, dim))
        self.register_buffer("variances", torch.ones(components, dim))
        self.register_buffer("log_priors", torch.zeros(components))
        self.register_buffer("centre", torch.zeros(components, dim))
        self.register_buffer("whitening", torch.eye(dim).repeat(components, 1, 1))
        self.register_buffer("signs", torch.randint(2, (self.length,)) * 2.0 - 1)

    def fit(self, images: Tensor, whiten: bool = True) -> Tensor:
        """Fit on stored images in random order, and return their vectors in half precision."""
        self._fit_mixture(self._sample_descriptors(images[:MIXTURE_IMAGES]))
        vectors = images.new_empty(len(images), *self.centre.shape, dtype=torch.half)
        total, by_mirror = torch.zeros_like(self.centre), torch.zeros_like(self.whitening)
        for piece, rows in zip(images.split(256), vectors.split(256), strict=True):
            own, mirrored = self._both_ways(as_pixels(piece))
            rows.copy_(mean := (own + mirrored) / 2)
            total += mean.sum(dim=0)
            by_mirror += _scatter(own - mirrored)
        self.centre.copy_(total / len(images))
        if whiten:
            # Each component is whitened by what mirroring and a slight distortion change: never the identity.
            drawn = torch.arange(min(DISTORTED_IMAGES, 4 * len(images))) % len(images)
            by_distortion = sum(self._scatter_by_distortion(as_pixels(images[rows])) for rows in drawn.split(256))
            self.whitening.copy_(_whitening(by_mirror / len(images) + by_distortion / len(drawn)))
        for rows in vectors.split(256):
            rows.copy_(self._standardised(rows.float()).view_as(rows))
        return vectors.flatten(1)

    def forward(self, images: Tensor) -> Tensor:
        return self._standardised(torch.lerp(*self._both_ways(images), 0.5))

    def sketch(self, vectors: Tensor) -> Tensor:
        """A count sketch. Unlike a PCA, it keeps the directions that the training images lack."""
        width = min(self.length, SKETCH_DIM)
        return functional.pad(vectors * self.signs, (0, -self.length % width)).unflatten(1, (-1, width)).sum(dim=1)

    def _standardised(self, blocks: Tensor) -> Tensor:
        return functional.normalize(torch.einsum("nkd,kde->nke", blocks - self.centre, self.whitening).flatten(1))

    def _both_ways(self, images: Tensor) -> tuple[Tensor, Tensor]:
        own = self._encode(images)
        return own, self._encode(images.flip(3)) if self.mirror else own

    def _scatter_by_distortion(self, images: Tensor) -> Tensor:
        return _scatter(self._encode(images) - self._encode(distort(images, mirror=False, strength=0.4)))

    def _encode(self, images: Tensor) -> Tensor:
        """[images, components, dim], after the signed root and at unit length."""
        blocks = []
        for piece in images.split(math.ceil(CPU_PLACES / self.places) if images.is_cpu else 128):
            descriptors, weights, positions = describe(piece, self.projection)
            rest = functional.pad(positions, (0, 1), value=1).expand(len(piece), -1, -1)
            sums = self._posteriors(descriptors, positions).mT @ torch.cat([descriptors, rest], 2).mul_(
                weights[..., None]
            )
            blocks.append(sums[..., :-1] - sums[..., -1:] * self.means)
        gradients = torch.cat(blocks) * (self.variances * self.log_priors.exp()[:, None]).rsqrt()
        roots = gradients.abs().sqrt_().copysign_(gradients)
        return functional.normalize(roots.flatten(1)).view_as(roots)

    def _posteriors(self, descriptors: Tensor, positions: Tensor) -> Tensor:
        """The square of a descriptor's appearance is left out, as it is the same for all components."""
        slopes = self.means / self.variances
        constant = self.log_priors - (self.means * slopes + self.variances.log()).sum(dim=1) / 2
        by_place = constant + positions @ slopes[:, -2:].T - positions.square() @ (0.5 / self.variances[:, -2:]).T
        posteriors = (descriptors @ slopes[:, :-2].T).add_(by_place).softmax(dim=-1)
        # Denormal numbers make the next product many times slower on some CPUs.
        return torch.threshold_(posteriors, 1e-8, 0)

    def _sample_descriptors(self, images: Tensor) -> Tensor:
        """Fit the descriptors' projection, and return a sample of them with their positions."""
        unprojected, drawn = torch.eye(self.projection.shape[1], device=images.device), []
        for piece in images.split(16):
            descriptors, weights, positions = describe(as_pixels(piece), unprojected)
            count = min(MIXTURE_SAMPLE // len(images), self.places) * len(piece)
            rows = torch.multinomial(weights.flatten().cpu() + 1e-6, count, replacement=True).to(images.device)
            drawn.append(torch.cat([descriptors.flatten(0, 1)[rows], positions[rows % self.places]], dim=1))
        raw, positions = torch.cat(drawn).tensor_split([-2], dim=1)
        self.projection.copy_(torch.linalg.eigh(raw.T.cov()).eigenvectors[:, -DESCRIPTOR_DIM:].T)
        return torch.cat([raw @ self.projection.T, positions], dim=1)

    def _fit_mixture(self, sample: Tensor) -> None:
        """Expectation-maximisation."""
        spread = sample.var(dim=0) + 1e-6
        self.means.copy_(sample[torch.randperm(len(sample))[: len(self.means)]])
        self.variances.copy_(spread / 2)
        moments = torch.cat([sample, sample.square(), torch.ones_like(sample[:, :1])], dim=1)
        for _ in range(MIXTURE_ROUNDS):
            sums = torch.stack(
                [
                    self._posteriors(rows[:, :-2], rows[:, -2:]).T @ own
                    for rows, own in zip(sample.split(CPU_PLACES), moments.split(CPU_PLACES), strict=True)
                ]
            ).sum(dim=0)
            counts = sums[:, -1:] + 1e-3
            means, squares = (sums[:, :-1] / counts).chunk(2, dim=1)
            variances = (squares - means.square()).clamp_min(0)
            variances[:, :-2] = (variances[:, :-2] * counts).sum(dim=0) / counts.sum()
            self.means.copy_(means)
            self.variances.copy_(variances + spread / 100)
            self.log_priors.copy_((counts[:, 0].clamp_min(1) / counts.sum()).log())


def _scatter(differences: Tensor) -> Tensor:
    return torch.einsum("nkd,nke->kde", differences, differences)


def _whitening(covariances: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(covariances)
    floor = 0.2 * values.mean(dim=1, keepdim=True) + 0.01 * values.mean() + 1e-12
    return vectors * (values.clamp_min(0) + floor).rsqrt()[:, None]
