import pytest
import torch

from suite.core.tracking import Tracker
from suite.core.training import Progress, fit
from suite.weak.data.base import EventData, Split
from suite.weak.data.events import bin_events
from suite.weak.methods.adversarial_wsc import AdversarialWsc
from suite.weak.methods.fsc import Fsc
from suite.weak.methods.wsc import Wsc
from suite.weak.networks import Classifier

METHODS = {
    "fsc": lambda events, **options: Fsc(**options),
    "wsc": lambda events, **options: Wsc(**options),
    "adversarial_wsc": lambda events, beta=0.5, **options: AdversarialWsc(events, beta, **options),
    "conditional_wsc": lambda events, beta=0.5, **options: AdversarialWsc(events, beta, "conditional", **options),
}


class GivenEvents(EventData):
    def __init__(self, events, batch_events):
        super().__init__(batch_events)
        self.events = events

    def load(self):
        return Split(self.events, self.events, ["a", "b"], torch.arange(len(self.events.fractions) + 1.0))


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="session")
def events_in():
    """(signal events, background events) of each bin -> events whose signal lies apart in both features."""

    def events_in(*counts, weighted=False):
        generator = torch.Generator().manual_seed(0)
        labels = torch.cat([torch.arange(signal + background) < signal for signal, background in counts])
        z = torch.arange(len(counts)).repeat_interleave(torch.tensor([sum(pair) for pair in counts])) + 0.5
        features = torch.randn(len(z), 2, generator=generator) + 2 * labels[:, None]
        weights = 0.2 + torch.rand(len(z), generator=generator) if weighted else torch.ones(len(z))
        return bin_events(features, z, labels, weights, torch.arange(len(counts) + 1.0))

    return events_in


@pytest.fixture(scope="session")
def new_method():
    def new_method(name, events, replicas=2, **options):
        torch.manual_seed(0)
        return METHODS[name](events.without_labels(), classifier=Classifier(["a", "b"], [50], replicas), **options)

    return new_method


@pytest.fixture
def fitted(tmp_path_factory):
    """Train a method on given events, through the suite's own Trainer."""

    def fitted(method, events, batch_events="all", epochs=3, **trainer):
        progress = Progress(0, tmp_path_factory.mktemp("fit") / "last.ckpt", Tracker())
        fit(method, GivenEvents(events, batch_events), {"max_epochs": epochs, **trainer}, torch.device("cpu"), progress)
        return method

    return fitted
