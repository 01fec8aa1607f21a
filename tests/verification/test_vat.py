"""VAT against Eq. 5-8, and against each fault that public implementations have."""

import copy

import pytest
import torch
from torch.nn import functional

from suite.verification import vat
from suite.verification.encoders import ConvEncoder
from suite.verification.losses import distance


@pytest.fixture
def images():
    torch.manual_seed(0)
    return torch.rand(24, 1, 12, 12)


@pytest.fixture
def encoder(images):
    return ConvEncoder((1, 12, 12), [8, 8], dim=6)


def loss_of(encoder, images, epsilon=1.0, **options):
    torch.manual_seed(1)
    clean, embed = vat.clean_pass(encoder, images)
    return vat.vat_loss(embed, images, clean, epsilon, **options)


def test_loss_and_gradient_match_a_naive_float64_version(encoder, images):
    """Its target and perturbation are rebuilt from plain numbers, so no gradient can pass through them."""
    naive, x, epsilon = copy.deepcopy(encoder).double(), images.double(), 0.7
    loss = loss_of(encoder, images, epsilon)
    loss.backward()

    torch.manual_seed(1)
    r = (torch.randn(images.shape).double() * epsilon / 144**0.5).requires_grad_()
    target = torch.tensor(naive(x).tolist(), dtype=torch.float64)
    sum(((a - b) ** 2).sum().sqrt() for a, b in zip(naive(x + r), target, strict=True)).backward()
    r_adv = torch.tensor([(epsilon * g / (g**2).sum().sqrt()).tolist() for g in r.grad], dtype=torch.float64)
    naive.zero_grad()
    expected = sum(((a - b) ** 2).sum().sqrt() for a, b in zip(naive(x + r_adv), target, strict=True)) / len(x)
    expected.backward()

    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)
    for ours, theirs in zip(encoder.parameters(), naive.parameters(), strict=True):
        torch.testing.assert_close(ours.grad.double(), theirs.grad, atol=1e-4, rtol=1e-3)


def test_the_adversarial_direction_moves_an_embedding_more_than_random_ones(encoder, images):
    clean, embed = vat.clean_pass(encoder, images)

    def moved(direction):
        return distance(embed(images + 0.1 * functional.normalize(direction.flatten(1)).view_as(images)), clean)

    adversarial = moved(vat.adversarial_direction(embed, images, clean.detach(), vat.probe_noise(images, 0.1)))
    best_random = torch.stack([moved(torch.randn_like(images)) for _ in range(20)]).amax(dim=0)
    assert (adversarial > best_random).all()
    assert loss_of(encoder, images, 0.1) > 2 * loss_of(encoder, images, 0.1, adversarial=False)


def test_perturbed_passes_leave_the_running_statistics_alone(encoder, images):
    once = copy.deepcopy(encoder)
    once(images)
    loss_of(encoder, images)
    torch.testing.assert_close(encoder.state_dict(), once.state_dict(), rtol=0, atol=0)
    encoder(images)
    assert encoder.blocks[0].norm.num_batches_tracked == 2


def test_perturbed_passes_drop_the_same_units_and_the_next_step_others(images):
    encoder = ConvEncoder((1, 12, 12), [8], dim=6, dropout=0.5)
    clean, embed = vat.clean_pass(encoder, images)
    torch.rand(3)
    assert torch.equal(embed(images), clean)
    assert not torch.equal(encoder(images), clean)


def test_no_gradient_reaches_the_clean_embedding(encoder, images):
    clean, embed = vat.clean_pass(encoder, images)
    assert torch.autograd.grad(vat.vat_loss(embed, images, clean, 1.0), clean, allow_unused=True) == (None,)


def test_finding_the_direction_touches_no_parameter_gradient(encoder, images):
    loss_of(encoder, images)
    assert all(parameter.grad is None for parameter in encoder.parameters())


def test_an_embedding_that_ignores_its_input_gives_zero_and_not_nan(encoder, images):
    torch.nn.init.zeros_(encoder.linear.weight)
    loss = loss_of(encoder, images)
    loss.backward()
    assert loss == 0
    assert all(parameter.grad.isfinite().all() for parameter in encoder.parameters())


@pytest.mark.parametrize("shape", [(1, 16, 16), (3, 40, 30)])
def test_the_probe_is_epsilon_long_whatever_the_image_size(shape):
    lengths = vat.probe_noise(torch.zeros(200, *shape), epsilon=2.0).flatten(1).norm(dim=1)
    assert lengths.mean().item() == pytest.approx(2.0, rel=0.02)


def test_a_small_epsilon_is_not_lost_in_bfloat16(encoder, images):
    expected = loss_of(encoder, images, 0.01)
    with torch.autocast("cpu", torch.bfloat16):
        assert loss_of(encoder, images, 0.01).item() == pytest.approx(expected.item(), rel=1e-5)


def test_bfloat16_gives_nearly_the_float32_loss_and_reaches_every_parameter(encoder, images):
    expected = loss_of(encoder, images)
    with torch.autocast("cpu", torch.bfloat16):
        loss = loss_of(encoder, images)
    loss.backward()
    assert loss.dtype == torch.float32
    assert loss.item() == pytest.approx(expected.item(), rel=0.05)
    assert all(parameter.grad.abs().sum() > 0 for parameter in encoder.parameters())
