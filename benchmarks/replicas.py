"""30 replicas of WSC in one run, against 30 plain Lightning fits of one network each.

All sides have the same data, network, loss, optimiser and tuned schedule. After each epoch the clock stops and every
network's AUC is taken, so a side's time is that of the epoch at which it would have stopped. The plain fits have no
logger, checkpoint or progress bar, while the replicas go through the suite's own training, checkpoints included.
"""

import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from lightning import LightningModule, Trainer
from lightning.fabric.plugins.environments import LightningEnvironment
from torch import nn

from suite.core import hardware, training
from suite.core.build import build
from suite.core.composition import compose_config
from suite.core.data import Epochs
from suite.core.tracking import Tracker
from suite.weak.metrics import Roc
from suite.weak.pipeline import new_classifier

NETWORKS = 30
# Within about 0.001 of full supervision.
TARGET_AUC = 0.99


@dataclass
class Trace:
    """One fit."""

    seconds: np.ndarray  # [epochs], since its start
    aucs: np.ndarray  # [epochs, networks]


class Stopwatch:
    def __init__(self, held_out, device):
        self.held_out, self.features = held_out, held_out.features.to(device)
        self.seconds, self.aucs = [], []
        self.started = time.perf_counter()

    @torch.no_grad()
    def lap(self, logits_of):
        if self.features.is_cuda:
            torch.cuda.synchronize()
        self.seconds.append(time.perf_counter() - self.started)
        labels, weights = self.held_out.labels, self.held_out.weights
        self.aucs.append([Roc.of(row, labels, weights).auc().item() for row in logits_of(self.features).cpu()])
        self.started = time.perf_counter() - self.seconds[-1]
        return {}

    def trace(self):
        return Trace(np.array(self.seconds), np.array(self.aucs))


class PlainWsc(LightningModule):
    def __init__(self, learning_rate, after_epoch):
        super().__init__()
        self.network = nn.Sequential(nn.Linear(2, 50), nn.ReLU(inplace=True), nn.Linear(50, 1))
        self.learning_rate, self.after_epoch = learning_rate, after_epoch

    def training_step(self, batch, batch_idx):
        features, fraction = batch
        return nn.functional.binary_cross_entropy(self.network(features).sigmoid().mean(), fraction)

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), self.learning_rate, fused=True)
        return [optimizer], [torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.trainer.max_epochs)]

    def on_train_epoch_end(self):
        self.after_epoch(self.network)

    def transfer_batch_to_device(self, batch, device, dataloader_idx):
        return batch


def plain_fits(config, data, device, fits=NETWORKS):
    events = data.split.training.to(device)
    spread, centre = torch.std_mean(events.features, dim=0)
    bins = [((events.features[events.bins == k] - centre) / spread, events.fractions[k]) for k in events.occupied()]

    def batches():
        for index in torch.randperm(len(bins)).tolist():
            features, fraction = bins[index]
            if data.batch_events != "all":
                features = features[torch.randint(len(features), (data.batch_events,), device=device)]
            yield features, fraction

    def fit(seed):
        torch.manual_seed(seed)
        watch = Stopwatch(data.split.held_out, device)
        module = PlainWsc(
            config["method"]["learning_rate"], lambda network: watch.lap(lambda x: network((x - centre) / spread).T)
        )
        trainer = Trainer(
            accelerator=device.type,
            devices=1,
            max_epochs=config["trainer"]["max_epochs"],
            barebones=True,
            plugins=[LightningEnvironment()],
        )
        with warnings.catch_warnings(action="ignore"):
            trainer.fit(module, Epochs(batches, len(bins)))
        return watch.trace()

    return [fit(seed) for seed in range(fits)]


def replica_fit(config, data, device):
    torch.manual_seed(config["seed"])
    with tempfile.TemporaryDirectory() as folder:
        watch = Stopwatch(data.split.held_out, device)
        classifier = new_classifier(config, data.split.feature_names, data.split.training.features)
        method = build("method", config["method"], classifier=classifier, monitor=lambda model: watch.lap(model.logits))
        progress = training.Progress(config["seed"], Path(folder) / training.CHECKPOINT, Tracker())
        training.fit(method, data, config["trainer"], device, progress)
    return watch.trace()


def first_at_target(aucs):
    """Along the first axis, the first epoch at the target; the last one for a network that never gets there."""
    reached = aucs >= TARGET_AUC
    return np.where(reached.any(axis=0), reached.argmax(axis=0), len(aucs) - 1)


def timings(traces):
    """A side's seconds under each rule for stopping."""
    epoch = first_at_target(np.median(np.hstack([trace.aucs for trace in traces]), axis=1))
    return {
        f"median AUC {TARGET_AUC}": sum(trace.seconds[epoch] for trace in traces),
        # A plain fit stops by itself, while replicas wait for the slowest.
        f"every AUC {TARGET_AUC}": sum(trace.seconds[first_at_target(trace.aucs).max()] for trace in traces),
        "whole schedule": sum(trace.seconds[-1] for trace in traces),
    }


def measure() -> dict[str, float]:
    hardware.keep_freed_memory()
    device = hardware.choose_device("auto", 1)
    run = ["experiment=toy_wsc", "budget=quick", f"replicas={NETWORKS}", "trainer.enable_progress_bar=false"]
    sides = {}
    for bins, overrides in (("sampled", []), ("whole", ["data.batch_events=all"])):
        config = compose_config(*run, *overrides)
        data = build("data", config["data"], seed=config["seed"])
        # The first fit of each kind pays for imports.
        warm_up = config | {"trainer": config["trainer"] | {"max_epochs": 1}}
        replica_fit(warm_up, data, device), plain_fits(warm_up, data, device, fits=1)
        # One short fit is at the mercy of the scheduler, where thirty average it out. The repeats train identically.
        repeats = [replica_fit(config, data, device) for _ in range(3)]
        sides[f"replicas, {bins}"] = [Trace(np.median([trace.seconds for trace in repeats], axis=0), repeats[0].aucs)]
        sides[f"plain, {bins}"] = plain_fits(config, data, device)

    seconds = {side: timings(traces) for side, traces in sides.items()}
    figures = {}
    for ours, theirs in (("sampled", "whole"), ("whole", "whole"), ("sampled", "sampled")):
        for rule, taken in seconds[f"replicas, {ours}"].items():
            figures[f"speed-up, {ours} over plain {theirs} bins, {rule}"] = seconds[f"plain, {theirs}"][rule] / taken
    for side, traces in sides.items():
        aucs = np.hstack([trace.aucs for trace in traces])
        figures |= {f"{side} bins, {rule}: seconds": taken for rule, taken in seconds[side].items()}
        figures[f"{side} bins: final median AUC"] = np.median(aucs[-1])
        figures[f"{side} bins: networks that reach {TARGET_AUC}"] = (aucs >= TARGET_AUC).any(axis=0).sum()
    return {label: float(value) for label, value in figures.items()}
