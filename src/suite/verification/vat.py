"""Virtual adversarial training of an embedding: Eq. 5-8 of the VerVAT paper, after Miyato et al. (2018)."""

import math
from collections.abc import Callable
from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm

from suite.verification.losses import distance

Embed = Callable[[Tensor], Tensor]
# bfloat16 keeps 8 bits of a pixel, so it rounds away a perturbation below either of these.
SMALLEST_BFLOAT16_EPSILON = 0.3
SMALLEST_BFLOAT16_PIXEL_STEP = 2**-8


def clean_pass(encoder: nn.Module, images: Tensor) -> tuple[Tensor, Embed]:
    """The embeddings of `images`, and a function that repeats this pass on perturbed copies of them.

    A repeat drops the same units, and leaves batch norm's running statistics alone.
    """
    cards = [images.device] if images.is_cuda else []
    cpu_state, card_states = torch.get_rng_state(), [torch.cuda.get_rng_state(card) for card in cards]
    norms = [module for module in encoder.modules() if isinstance(module, _BatchNorm) and module.track_running_stats]

    def repeat(perturbed: Tensor) -> Tensor:
        with torch.random.fork_rng(cards):
            torch.set_rng_state(cpu_state)
            for card, state in zip(cards, card_states, strict=True):
                torch.cuda.set_rng_state(state, card)
            for norm in norms:
                norm.track_running_stats = False
            try:
                return encoder(perturbed)
            finally:
                for norm in norms:
                    norm.track_running_stats = True

    return encoder(images), repeat


def probe_noise(images: Tensor, epsilon: float) -> Tensor:
    """Eq. 8's r: each image's noise is about `epsilon` long."""
    return torch.randn_like(images) * (epsilon / math.sqrt(images[0].numel()))


def adversarial_direction(embed: Embed, images: Tensor, target: Tensor, probe: Tensor) -> Tensor:
    """Eq. 8's g. Only the probe is differentiated, so no parameter's gradient is touched."""
    probe = probe.detach().requires_grad_()
    return torch.autograd.grad(distance(embed(images + probe), target).sum(), probe)[0]


def vat_loss(embed: Embed, images: Tensor, clean: Tensor, epsilon: float, adversarial: bool = True) -> Tensor:
    """Eq. 5-7. `embed` and `clean` come from `clean_pass`. Without `adversarial`, the direction is random."""
    device = images.device.type
    too_fine = epsilon < max(SMALLEST_BFLOAT16_EPSILON, SMALLEST_BFLOAT16_PIXEL_STEP * math.sqrt(images[0].numel()))
    needs_float32 = too_fine and torch.is_autocast_enabled(device)
    with torch.autocast(device, enabled=False) if needs_float32 else nullcontext():
        with torch.no_grad():
            target = embed(images) if needs_float32 else clean.detach()
        direction = probe_noise(images, epsilon)
        if adversarial:
            direction = adversarial_direction(embed, images, target, direction)
        perturbation = epsilon * functional.normalize(direction.flatten(1)).view_as(images)
        return distance(embed(images + perturbation), target).mean()
