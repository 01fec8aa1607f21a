"""A weak method's replicas in one run, beside as many plain Lightning fits of one network each.

After each epoch the clock stops and every network's AUC is taken. The plain fits have no logger, checkpoint or progress
bar, while the replicas go through the suite's own training, checkpoints included.
"""

import logging
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from lightning import Trainer
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.pytorch.callbacks import LambdaCallback
from torch import Tensor

from benchmarks import suite_side
from benchmarks.textbook_weak import METHODS, Task
from suite.core import hardware
from suite.core.build import build
from suite.core.cli.composition import compose_config
from suite.weak.data.base import prepared
from suite.weak.guard.survey import Survey
from suite.weak.methods.assembly import assemble
from suite.weak.metrics import Roc


@dataclass
class Trace:
    """One fit."""

    seconds: np.ndarray  # [epochs], since its start
    aucs: np.ndarray  # [epochs, networks]


class Stopwatch:
    def __init__(self, task: Task) -> None:
        self.held_out, self.seconds, self.aucs = task.held_out, [], []
        self.started = time.perf_counter()

    @torch.no_grad()
    def lap(self, logits_of: Callable[[Tensor], Tensor]) -> dict:
        events = self.held_out
        if events.features.is_cuda:
            torch.cuda.synchronize()
        self.seconds.append(time.perf_counter() - self.started)
        labels, weights = events.labels.cpu(), events.weights.cpu()
        self.aucs.append([Roc.of(row, labels, weights).auc().item() for row in logits_of(events.features).cpu()])
        self.started = time.perf_counter() - self.seconds[-1]
        return {}

    def trace(self) -> Trace:
        return Trace(np.array(self.seconds), np.array(self.aucs))


def contest(*overrides: str) -> dict[str, list[Trace]]:
    """The fits of the sides `replicas` and `plain`."""
    hardware.keep_freed_memory()
    logging.disable(logging.INFO)
    task = _task(compose_config(*overrides, "budget=quick", "trainer.enable_progress_bar=false"))
    # The first fit of each kind pays for imports.
    warm_up = replace(task, config=task.config | {"trainer": task.config["trainer"] | {"max_epochs": 1}})
    _replica_fit(warm_up), _plain_fit(warm_up, 0)
    # One short fit is at the mercy of the scheduler, where many average it out. The repeats train identically.
    repeats = [_replica_fit(task) for _ in range(3)]
    return {
        "replicas": [Trace(np.median([trace.seconds for trace in repeats], axis=0), repeats[0].aucs)],
        "plain": [_plain_fit(task, seed) for seed in range(task.config["replicas"])],
    }


def aucs_of(traces: list[Trace]) -> np.ndarray:
    """[epochs, networks]"""
    return np.hstack([trace.aucs for trace in traces])


def _task(config: dict) -> Task:
    data, device = build("data", config["data"], seed=config["seed"]), hardware.choose_device("auto", 1)
    split = data.split
    survey = Survey(split.training, split.z_values()[0])
    preparation = survey.preparation(config["encoder"].get("decorrelate", False), None, split.edges[[0, -1]])
    sides = zip((split.training, split.held_out), split.z_values(), strict=True)
    return Task(
        config,
        *(prepared(events, z, preparation).to(device) for events, z in sides),
        ((split.edges[1:] + split.edges[:-1]) / 2).to(device),
        data.batch_events,
        data.fewest_steps,
    )


def _plain_fit(task: Task, seed: int) -> Trace:
    torch.manual_seed(seed)
    watch = Stopwatch(task)
    module = METHODS[task.config["method"]["name"]](task, watch.lap)
    trainer = Trainer(
        accelerator=task.bin_centres.device.type,
        devices=1,
        max_epochs=task.config["trainer"]["max_epochs"],
        barebones=True,
        plugins=[LightningEnvironment()],
    )
    with warnings.catch_warnings(action="ignore"):
        trainer.fit(module)
    return watch.trace()


def _replica_fit(task: Task) -> Trace:
    config = task.config
    data = build("data", config["data"], seed=config["seed"])
    torch.manual_seed(config["seed"])
    encoder = {"decorrelate": False} | config["encoder"]
    construct = partial(build, "method", config["method"])
    method = assemble(construct, data, Survey(*data.trained()), config["replicas"], **encoder)
    watch = Stopwatch(task)
    laps = LambdaCallback(on_train_epoch_end=lambda *_: watch.lap(method.classifier.logits))
    suite_side.fit(method, data, config["trainer"] | {"callbacks": laps}, task.bin_centres.device, config["seed"])
    return watch.trace()
