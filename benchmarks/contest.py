"""One verification method's training beside its textbook version's, each side in a process of its own."""

import importlib
import logging
import resource
import time
import warnings
from collections.abc import Sequence
from statistics import fmean, stdev

import torch
from lightning import Trainer

from benchmarks import suite_side, textbook
from benchmarks.timing import fresh_process, gigabytes
from suite.core import hardware
from suite.core.build import build
from suite.core.cli.composition import compose_config
from suite.verification.evaluation.distances import distances_of, threshold_of
from suite.verification.methods.best_epoch import BestEpoch
from suite.verification.methods.cross_validated import Fitted

Case = tuple[list[str], Sequence[int]]  # overrides, seeds


def compare(cases: dict[str, Case], sides: Sequence[str] = ("textbook", "suite")) -> dict[str, float]:
    """The cases share each side's process, so its peak memory is given for the first alone."""
    figures: dict[str, float] = {}
    for side in sides:
        with fresh_process() as process:
            for number, (case, (overrides, seeds)) in enumerate(cases.items()):
                runs = [process.submit(contest, side, [*overrides, f"seed={seed}"]).result() for seed in seeds]
                seconds, accuracies, memory = zip(*runs, strict=True)
                name = f"{case}, {side}"
                figures[f"{name}: seconds"] = fmean(seconds)
                figures[f"{name}: accuracy"] = fmean(accuracies)
                figures |= {f"{name}: accuracy's deviation": stdev(accuracies)} if len(seeds) > 1 else {}
                figures |= {} if number else {f"{name}: peak GB": max(memory)}
                if side != "textbook":
                    figures[f"{name}: speed-up"] = figures[f"{case}, textbook: seconds"] / fmean(seconds)
    return dict(sorted(figures.items()))


def contest(side: str, overrides: list[str]) -> tuple[float, float, float]:
    """Seconds of training, test accuracy, and the process's peak memory in GB."""
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    config = compose_config(*overrides)
    data = build("data", config["data"], seed=config["seed"])
    split, device = data.split, hardware.choose_device("auto", 1)
    epochs = config["trainer"]["max_epochs"]
    # Either side's first optimiser would spend a second on importing this.
    importlib.import_module("torch._dynamo")

    torch.manual_seed(config["seed"])
    started = time.perf_counter()
    if side == "textbook":
        version = textbook.METHODS[config["method"]["name"]]
        embedder = version(split.training, data.batch_pairs, config["encoder"], config["method"])
        silent = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
        Trainer(max_epochs=epochs, accelerator=device.type, devices=1, **silent).fit(embedder)
    else:
        hardware.keep_freed_memory()
        embedder = build("encoder", config["encoder"], image_shape=tuple(split.training.images.shape[1:]))
        precision = hardware.choose_precision("auto" if side == "suite" else "32-true", device)
        method = build("method", config["method"], encoder=embedder, training_split=split.training.to(device))
        options = {"max_epochs": epochs, "precision": precision, "callbacks": BestEpoch(method), "limit_val_batches": 0}
        suite_side.fit(method, data, options, device, config["seed"])
    seconds = time.perf_counter() - started

    embedder.to(device)
    accepted = distances_of(embedder, split.evaluation, device) <= threshold_of(Fitted(embedder), split, device)
    accuracy = (accepted == split.evaluation.same).float().mean().item()
    return seconds, accuracy, gigabytes(resource.getrusage(resource.RUSAGE_SELF))
