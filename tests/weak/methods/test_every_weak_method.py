from dataclasses import replace

import pytest
import torch
from lightning import Trainer
from safetensors.torch import load_file
from torch import nn
from torch.utils.data import DataLoader

import suite
from suite.core.errors import Interrupted, SuiteError
from suite.core.runs.training import Progress
from suite.core.saved_model import MODEL
from suite.weak.data.toy import Toy
from suite.weak.methods.wsc import Wsc

SHORT = ["data.events=3000", "data.bins=7", "replicas=3", "trainer.max_epochs=3"]
WEAK = ["wsc", "adversarial_wsc", "conditional_wsc", "cwola", "robust_wsc"]
MIXED = [(5, 40), (30, 10), (12, 12), (1, 25)]


def assert_identical(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize("batch_events", ["all", 16])
def test_a_replica_gets_the_updates_of_that_network_trained_alone(new_method, fitted, events_in, method, batch_events):
    events = events_in(*MIXED, weighted=True)
    together, alone = new_method(method, events, replicas=4), new_method(method, events, replicas=1)
    for ours, theirs in zip(alone.parameters(), together.parameters(), strict=True):
        ours.data.copy_(theirs[2:3])
    if method == "robust_wsc":
        # Trees are shared, and the fold that a replica leaves out goes by its number.
        alone.trees = together.trees = False
        alone.own_folds.copy_(together.own_folds[2:3])
    start = alone.classifier.logits(events.features)
    fitted(together, events, batch_events), fitted(alone, events, batch_events)
    for ours, theirs in zip(alone.parameters(), together.parameters(), strict=True):
        torch.testing.assert_close(ours[0], theirs[2], rtol=0, atol=1e-4)
    assert not torch.allclose(alone.classifier.logits(events.features), start, atol=0.01)


@pytest.mark.parametrize("clip", [None, 0.05])
def test_a_replica_of_wsc_follows_a_plain_pytorch_loop(new_method, fitted, events_in, clip):
    events = events_in(*MIXED)
    wsc = new_method("wsc", events, replicas=3, shuffle_bins=False, learning_rate=0.02)
    plain = nn.Sequential(nn.Linear(2, 50), nn.ReLU(), nn.Linear(50, 1), nn.Sigmoid())
    for ours, theirs in zip(wsc.classifier.network.layers, plain[::2], strict=True):
        theirs.load_state_dict({"weight": ours.weight[1], "bias": ours.bias[1, :, 0]})
    optimizer = torch.optim.Adam(plain.parameters(), 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 3)
    for _ in range(3):
        for number, fraction in enumerate(events.fractions):
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy(
                plain(events.features[events.bins == number]).mean(), fraction
            ).backward()
            nn.utils.clip_grad_norm_(plain.parameters(), clip or torch.inf)
            optimizer.step()
        schedule.step()
    scores = fitted(wsc, events, gradient_clip_val=clip).classifier.scores(events.features)
    torch.testing.assert_close(scores[1], plain(events.features)[:, 0], rtol=0, atol=1e-4)


@pytest.mark.parametrize("batch_events", ["all", 4])
@pytest.mark.parametrize("counts", [[(0, 0), (0, 9), (9, 0), (1, 0), (0, 0), (0, 1), (3, 4), (0, 0)], [(1, 0), (0, 1)]])
def test_empty_pure_and_one_event_bins_train_without_nan(new_method, fitted, events_in, method, counts, batch_events):
    events = events_in(*counts)
    trained = fitted(new_method(method, events, learning_rate=1.0), events, batch_events, epochs=4)
    assert all(parameter.isfinite().all() for parameter in trained.parameters())


@pytest.mark.parametrize("method", WEAK)
@pytest.mark.parametrize("counts", [[(1, 2), (0, 0), (3, 6)], [(0, 4), (0, 2)], [(2, 3)]])
def test_equal_fractions_are_refused_with_the_reason(new_method, fitted, events_in, method, counts):
    events = events_in(*counts)
    with pytest.raises(SuiteError, match=r"same signal fraction.*constant score"):
        fitted(new_method(method, events), events)


def test_other_features_and_a_loader_without_fractions_are_refused(new_method, events_in):
    module, trainer = new_method("wsc", events_in(*MIXED)), Trainer(accelerator="cpu", barebones=True)
    with pytest.raises(SuiteError, match=r"\['a', 'b'\], in that order.*\['x1', 'x2'\]"):
        trainer.test(module, Toy(events=200, bins=2))
    with pytest.raises(SuiteError, match=r"suite\.build"):
        Trainer(accelerator="cpu", barebones=True).fit(module, DataLoader(torch.zeros(4, 2)))


def test_a_method_that_does_not_declare_labels_is_handed_none(new_method, fitted, events_in):
    class Prying(Wsc):
        def epochs(self, events, batch_events):
            return events.labels

    events = events_in(*MIXED)
    with pytest.raises(AttributeError, match="labels"):
        fitted(Prying(classifier=new_method("wsc", events).classifier), events)


@pytest.mark.parametrize("method", WEAK)
def test_event_labels_on_either_side_change_no_weight(train, monkeypatch, method):
    run = [f"experiment=toy_{method}", *SHORT, "overwrite=true"]
    folder, honest = train(*run)
    expected, load = load_file(folder / MODEL), Toy.load

    def flipped(toy):
        split = load(toy)
        training, held_out = (replace(side, labels=~side.labels) for side in (split.training, split.held_out))
        return replace(split, training=training, held_out=held_out)

    monkeypatch.setattr(Toy, "load", flipped)
    _, misled = train(*run)
    assert_identical(load_file(folder / MODEL), expected)
    assert misled.metrics["test/auc"] == pytest.approx(1 - honest.metrics["test/auc"])


@pytest.mark.parametrize("method", WEAK[1:3])
@pytest.mark.parametrize("idle", [{"beta": 0}, {"warmup_epochs": 3}])
def test_at_beta_zero_and_during_the_warm_up_the_classifier_is_wscs(new_method, fitted, events_in, method, idle):
    events = events_in(*MIXED)
    adversarial = fitted(new_method(method, events, **idle), events, 8)
    wsc = fitted(new_method("wsc", events), events, 8)
    assert_identical(adversarial.classifier.state_dict(), wsc.classifier.state_dict())


def test_a_resumed_run_ends_with_the_same_weights_and_curves(train, attempt, monkeypatch, method):
    run = [f"experiment=toy_{method}", *SHORT]
    folder, undisturbed = train(*run)
    expected, history, epochs = load_file(folder / MODEL), (folder / "metrics.csv").read_text(), []

    def stop_once(self, trainer, module, batch, index):
        if index == 3:
            epochs.append(trainer.current_epoch)
            if epochs == [0, 1]:
                raise Interrupted(130)

    monkeypatch.setattr(Progress, "on_train_batch_start", stop_once)
    with pytest.raises(Interrupted):
        attempt(*run, "overwrite=true")
    _, resumed = train(*run)
    assert epochs == [0, 1, 1, 2]
    assert_identical(load_file(folder / MODEL), expected)
    assert (resumed.replicas, resumed.curves) == (undisturbed.replicas, undisturbed.curves)
    assert (folder / "metrics.csv").read_text() == history


@pytest.mark.gpu
@pytest.mark.parametrize("budget", ["quick", "paper"])
def test_a_gpu_gives_the_cpus_result(train, method, budget):
    run = [f"experiment=toy_{method}", *SHORT, f"budget={budget}", "method.learning_rate=0.01", "overwrite=true"]
    features, results = Toy(events=3000).split.held_out.features, {}
    for device in ("cpu", "cuda"):
        folder, record = train(*run, f"trainer.accelerator={device}")
        assert record.hardware["device"] == device
        results[device] = suite.load(folder).scores(features), torch.tensor(record.replicas["test/auc"])
    torch.testing.assert_close(results["cuda"], results["cpu"], rtol=0, atol=0.01)
