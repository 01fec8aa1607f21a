"""Fusion's formulas against naive versions."""

import itertools
import math

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits

from suite.verification.fusion.representations import descriptors
from suite.verification.fusion.representations.contrastive import TEMPERATURE, matching_loss
from suite.verification.fusion.representations.diffusion import Diffusion
from suite.verification.fusion.representations.distortions import distort
from suite.verification.fusion.representations.fisher import FisherVectors


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def digits():
    return torch.from_numpy(load_digits().images[:60, None] * 15).to(torch.uint8)


def test_a_descriptor_is_the_root_of_its_cells_normalised_gradient_histograms():
    image = torch.rand(48, 48, dtype=torch.double)
    cells = np.zeros((12, 4, 4))
    # The first whole descriptor: its cells are centred on the pixels 6, 12, 18 and 24 of both axes.
    for y, x in itertools.product(range(1, 30), repeat=2):
        across, down = float(image[y, x + 1] - image[y, x - 1]), float(image[y + 1, x] - image[y - 1, x])
        for direction, row, column in np.ndindex(cells.shape):
            apart = abs(math.remainder(math.atan2(down, across) - direction * math.pi / 6, 2 * math.pi))
            nearness = max(6 - abs(y - 6 - 6 * row), 0) * max(6 - abs(x - 6 - 6 * column), 0) / 36**2
            cells[direction, row, column] += math.hypot(across, down) * max(1 - apart * 6 / math.pi, 0) * nearness
    found, weights, _ = descriptors.describe(image.float()[None, None], torch.eye(192))
    place, floored = 4 * 14 + 4, cells.sum() + 16 * descriptors.FAINT
    np.testing.assert_allclose(found[0, place], np.sqrt(cells / floored).ravel(), atol=1e-5)
    assert weights[0, place] == pytest.approx(cells.sum() / floored)


def test_a_fisher_vector_is_the_gradient_of_the_mixtures_means(digits):
    fisher = FisherVectors((1, 8, 8), mirror=False)
    fisher.fit(digits)
    image = digits[:1] / 255
    found, weights, positions = descriptors.describe(image, fisher.projection)
    points = torch.cat([found[0], positions], dim=1).double().numpy()
    means, variances, priors = (t.double().numpy() for t in (fisher.means, fisher.variances, fisher.log_priors.exp()))
    joint = np.stack(
        [p * multivariate_normal(m, v).pdf(points) for m, v, p in zip(means, variances, priors, strict=True)]
    )
    posteriors = joint / joint.sum(axis=0) * weights[0].numpy()
    gradient = np.stack([own @ (points - mean) for own, mean in zip(posteriors, means, strict=True)])
    gradient /= np.sqrt(variances * priors[:, None])
    roots = np.sign(gradient) * np.sqrt(np.abs(gradient))
    blocks = roots / np.linalg.norm(roots) - fisher.centre.numpy()
    expected = np.concatenate([block @ matrix for block, matrix in zip(blocks, fisher.whitening.numpy(), strict=True)])
    np.testing.assert_allclose(fisher(image)[0], expected / np.linalg.norm(expected), atol=2e-3)


@pytest.mark.parametrize("mirror", [False, True])
def test_fitted_and_new_images_get_the_same_vectors_and_a_mirror_counts_only_if_declared(digits, mirror):
    fisher = FisherVectors((1, 8, 8), mirror)
    fitted, vectors = fisher.fit(digits), fisher(digits / 255)
    torch.testing.assert_close(fitted.float(), vectors, atol=2e-3, rtol=0)
    assert torch.allclose(fisher(digits.flip(3) / 255), vectors, atol=1e-5) == mirror
    sketches = fisher.sketch(vectors)
    assert sketches.shape[1] < vectors.shape[1]
    torch.testing.assert_close(sketches @ sketches.T, vectors @ vectors.T, atol=0.1, rtol=0)


def test_colours_of_equal_brightness_differ():
    red, blue = torch.eye(3)[[0, 2], :, None, None].expand(-1, -1, 16, 16)
    found, *_ = descriptors.describe(torch.stack([red, blue]), torch.eye(256))
    assert (found[0] - found[1]).norm(dim=1).min() > 0.5


def test_the_matching_loss_is_simclrs():
    projections = torch.randn(6, 4)
    scores = np.exp(
        [[float(torch.cosine_similarity(a, b, dim=0)) / TEMPERATURE for b in projections] for a in projections]
    )
    losses = [-np.log(scores[i, (i + 3) % 6] / (scores[i].sum() - scores[i, i])) for i in range(6)]
    assert float(matching_loss(projections)) == pytest.approx(np.mean(losses), rel=1e-5)


@pytest.mark.parametrize("mirror", [False, True])
def test_distortions_mirror_only_if_declared(mirror):
    bright_left = torch.zeros(200, 1, 16, 24)
    bright_left[..., 3:9] = 1
    left, right = (half.sum(dim=(1, 2, 3)) for half in distort(bright_left, mirror).chunk(2, dim=3))
    assert float((right > left).double().mean()) == pytest.approx(0.5 * mirror, abs=0.1 * mirror)


def test_diffusion_gives_the_distances_of_a_random_walk():
    points = torch.randn(60, 5)
    diffusion = Diffusion(60, 5)
    diffusion.fit(points)
    cosines = torch.cosine_similarity(points[:, None], points, dim=2).fill_diagonal_(-2)
    links = torch.zeros(60, 60).scatter_(1, cosines.topk(diffusion.neighbours).indices, 1.0).double()
    links = links + links.T
    reached = torch.linalg.matrix_power(links / links.sum(dim=1, keepdim=True), 8) / links.sum(dim=0).sqrt()
    expected, found = torch.pdist(reached), torch.pdist(diffusion.coordinates * diffusion.eigenvalues**8).double()
    torch.testing.assert_close(found / found.mean(), expected / expected.mean(), atol=1e-3, rtol=0)


def test_diffusion_joins_the_ends_of_an_arc_before_it_crosses_a_gap():
    def arc(height, angles):
        return torch.stack([angles.cos(), angles.sin(), torch.full_like(angles, height)], dim=1)

    angles = torch.linspace(0, 1.5, 150)
    diffusion = Diffusion(300, 3)
    diffusion.fit(torch.cat([arc(0.1, angles), arc(-0.1, angles)]))
    new = torch.cat([arc(0.1, torch.tensor([0.2, 1.0])), arc(-0.1, torch.tensor([0.2]))])
    start, along, across = diffusion(new) * diffusion.eigenvalues**2000
    assert (start - along).norm() < 0.1 * (start - across).norm()
    assert (new[0] - new[1]).norm() > 3 * (new[0] - new[2]).norm()
