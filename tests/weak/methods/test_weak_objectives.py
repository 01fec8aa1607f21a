"""Each loss against the report's equations, written as loops over events."""

import math

import pytest
import torch

from suite.weak.data.batches import BinBatch
from suite.weak.losses import fraction_loss


def cross_entropy(output, target):
    return -target * math.log(output) - (1 - target) * math.log(1 - output)


def mean(values, weights):
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)


@pytest.fixture
def events(events_in):
    return events_in((2, 9), (5, 1), (0, 0), (1, 3), weighted=True)


def test_fsc_is_equation_one_in_a_single_step_over_all_events(new_method, events):
    fsc = new_method("fsc", events)
    (batch,) = fsc.epochs(events, "all")
    for loss, scores in zip(fsc.loss(batch).tolist(), fsc.classifier.scores(events.features).tolist(), strict=True):
        assert loss == pytest.approx(mean(map(cross_entropy, scores, events.labels.tolist()), events.weights.tolist()))


@pytest.mark.parametrize("name", ["wsc", "adversarial_wsc", "conditional_wsc"])
def test_an_epochs_mean_loss_is_equation_two_minus_beta_times_the_adversarys(new_method, events, name):
    method = new_method(name, events, replicas=1)
    for parameter in method.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    losses = [method.loss(batch).item() for batch in method.epochs(events, "all") if isinstance(batch, BinBatch)]

    scores = method.classifier.scores(events.features)[0].tolist()
    bins, weights, labels = events.bins.tolist(), events.weights.tolist(), events.labels.tolist()
    in_bin = [[weight * (number == k) for number, weight in zip(bins, weights, strict=True)] for k in range(4)]
    expected = sum(cross_entropy(mean(scores, in_bin[k]), mean(labels, in_bin[k])) for k in (0, 1, 3)) / 3

    def density(of):
        class_weights = [weight * (label in of) for label, weight in zip(labels, weights, strict=True)]
        return torch.tensor([mean([number == k for number in bins], class_weights) for k in range(4)])

    def gain(score, number):
        centred = torch.tensor([[[2 * score - 1]]])
        null = density([True, False])
        if name == "conditional_wsc":
            odds = method.null.offset.exp().item() * (score / (1 - score)) ** method.null.log_slope.exp().item()
            q = odds / (1 + odds)
            null = q * density([True]) + (1 - q) * density([False])
        guess = null * method.adversary.network(centred).flatten().exp()
        return math.log(guess[number].item() / guess.sum().item()) - math.log(null[number])

    if name != "wsc":
        expected += method.beta * mean(map(gain, scores, bins), weights)
    assert sum(losses) / 3 == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["adversarial_wsc", "conditional_wsc"])
def test_an_epoch_trains_the_adversary_alone_and_then_the_classifier_alone(new_method, events, name):
    method, trained = new_method(name, events), []
    for batch in method.epochs(events, "all"):
        method.zero_grad()
        method.loss(batch).sum().backward()
        trained.append({key.split(".")[0] for key, value in method.named_parameters() if value.grad is not None})
    guessers = {"adversary", "null"} if name == "conditional_wsc" else {"adversary"}
    assert trained == [guessers] * 3 + [{"classifier"}] * 3


@pytest.mark.parametrize(("logit", "fraction"), [(40.0, 0.0), (-40.0, 1.0), (40.0, 0.5)])
def test_a_confidently_wrong_network_still_gets_a_gradient(logit, fraction):
    logits = torch.full((1, 4), logit, requires_grad=True)
    fraction_loss(logits, torch.tensor(fraction), torch.full((4,), 0.25)).backward()
    assert logits.grad.sum() == pytest.approx((logit > 0) - fraction)
