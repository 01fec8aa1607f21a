import torch

from suite.weak.methods.mixture import BinMixture


def test_the_likelihoods_gradient_is_that_of_finite_differences(events_in):
    events = events_in((5, 40), (30, 10), (12, 12), (2, 25), weighted=True)
    mixture = BinMixture(events, torch.tensor([1.0, 2, 4, 9]).double()).double()
    inputs = torch.randn(2, 2, len(events.bins), generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    assert torch.autograd.gradcheck(lambda both: mixture.log_likelihood(*both, events.bins), inputs.requires_grad_())
