from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from suite.core.runs import runner
from suite.core.runs.tracking import Tracker
from suite.core.runs.training import Progress, fit
from suite.weak.data.base import EventData, Split
from suite.weak.data.events import bin_events
from suite.weak.methods.adversarial_wsc import AdversarialWsc
from suite.weak.methods.cwola import Cwola
from suite.weak.methods.fsc import Fsc
from suite.weak.methods.robust_wsc import RobustWsc
from suite.weak.methods.wsc import Wsc
from suite.weak.networks import Classifier

METHODS = {
    "fsc": lambda events, **options: Fsc(**options),
    "wsc": lambda events, **options: Wsc(**options),
    "adversarial_wsc": lambda events, beta=0.5, **options: AdversarialWsc(events, beta, **options),
    "conditional_wsc": lambda events, beta=0.5, **options: AdversarialWsc(events, beta, "conditional", **options),
    "cwola": lambda events, **options: Cwola(**options),
    "robust_wsc": lambda events, **options: RobustWsc(
        events, torch.arange(len(events.fractions)).double(), torch.zeros(2), steps=4, batch_size=32, **options
    ),
}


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
        data = EventData(batch_events)
        data.split = Split(events, events, ["a", "b"], torch.arange(len(events.fractions) + 1.0))
        fit(method, data, {"max_epochs": epochs, **trainer}, torch.device("cpu"), progress)
        return method

    return fitted


@pytest.fixture(scope="session")
def collisions():
    """A peak at a mass of 125 on a flat background. a and b tell the classes apart, and proxy gives the mass away."""

    def collisions(count=4000, signal_share=0.2, seed=0):
        rng = np.random.default_rng(seed)
        label = rng.random(count) < signal_share
        mass = np.where(label, rng.normal(125, 3, count), rng.uniform(100, 160, count))
        a, b, noise = rng.normal(size=(3, count)) + np.outer([1.5, 1, 0], label)
        columns = {"a": a, "b": b, "proxy": mass**2 / 200 + 5 * noise, "mass": mass, "w": rng.uniform(0.5, 2, count)}
        return pd.DataFrame(columns).round(4).assign(label=label.astype(int))

    return collisions


@pytest.fixture(scope="session")
def events_run(configure, tmp_path_factory):
    """A data frame and overrides -> the Outcome of a short `experiment=events` on it, in twelve bins of mass."""

    def events_run(frame, *overrides):
        folder = tmp_path_factory.mktemp("events")
        frame.to_parquet(folder / "events.parquet")
        data = [f"data.files='{folder / 'events.parquet'}'", "data.z=mass", f"data.bins={list(range(100, 161, 5))}"]
        short = ["replicas=2", "trainer.max_epochs=4", "trainer.accelerator=cpu", f"paths.runs='{folder}'"]
        outcome = runner.run(configure("experiment=events", "budget=quick", *data, *short, *overrides))
        outcome.folder = Path(outcome.folder)
        return outcome

    return events_run


@pytest.fixture(autouse=True)
def _undrawn_figures(monkeypatch):
    """Rendering takes longer than a short run trains. Runs through the command line still render."""
    monkeypatch.setattr(runner, "save_figure", lambda figure, path: path.touch())
