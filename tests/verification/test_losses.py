"""Each loss against its formula, written out in float64 loops."""

import math

import pytest
import torch

from suite.verification import losses

generator = torch.Generator().manual_seed(0)
EMBEDDINGS = 0.4 * torch.randn(40, 5, generator=generator)
SAME = torch.rand(20, generator=generator) < 0.5
NAIVE_DISTANCES = [math.dist(EMBEDDINGS[2 * pair].tolist(), EMBEDDINGS[2 * pair + 1].tolist()) for pair in range(20)]


def contrastive(d, same):
    return d**2 if same else max(0, 1.2 - d) ** 2


def ddml(d, same):
    z = 1 - (1 if same else -1) * (1.5 - d**2)
    return math.log(1 + math.exp(3 * z)) / 3 / 2


def seven(d, same):
    p = 1 - math.tanh(d)
    return -math.log(p if same else 1 - p)


LOSSES = {
    contrastive: lambda d, same: losses.contrastive_loss(d, same, margin=1.2),
    ddml: lambda d, same: losses.ddml_loss(d, same, tau=1.5, sharpness=3),
    seven: losses.seven_loss,
}


@pytest.mark.parametrize("naive", LOSSES)
def test_a_pair_loss_matches_its_formula(naive):
    expected = sum(naive(d, same) for d, same in zip(NAIVE_DISTANCES, SAME.tolist(), strict=True)) / 20
    assert LOSSES[naive](losses.pair_distances(EMBEDDINGS), SAME).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("naive", LOSSES)
@pytest.mark.parametrize("gap", [0.0, 100.0])
def test_identical_and_distant_pairs_give_a_finite_loss_and_gradient(naive, gap):
    embeddings = torch.tensor([[0.0], [gap], [0.0], [gap]], requires_grad=True)
    loss = LOSSES[naive](losses.pair_distances(embeddings), torch.tensor([True, False]))
    loss.backward()
    assert loss.isfinite() and embeddings.grad.isfinite().all()


def test_pairs_without_weight_do_not_count():
    counted = torch.arange(20) % 3 == 0
    expected = sum(contrastive(NAIVE_DISTANCES[pair], SAME[pair]) for pair in range(0, 20, 3)) / 7
    loss = losses.contrastive_loss(losses.pair_distances(EMBEDDINGS), SAME, 1.2, weights=counted)
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_reconstruction_loss_is_the_mean_distance_between_images():
    first, second = torch.rand(2, 4, 2, 3, 3, generator=generator)
    expected = sum(math.dist(a.flatten().tolist(), b.flatten().tolist()) for a, b in zip(first, second, strict=True))
    assert losses.reconstruction_loss(first, second).item() == pytest.approx(expected / 4, rel=1e-5)
