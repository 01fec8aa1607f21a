"""VerVAT's training time beside the textbook version's, each in a fresh process."""

import logging
import multiprocessing
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, stdev

import torch
from lightning import Trainer

from benchmarks.textbook import TextbookVerVat, loaders
from suite.core import hardware, training
from suite.core.build import build
from suite.core.composition import compose_config
from suite.core.tracking import Tracker
from suite.verification.fitted import Fitted
from suite.verification.fitting import distances_of, threshold_of

# name -> overrides, seeds. The first is the paper's batch on the main data set; the second is long enough to converge.
CASES = {
    "lfw": (["experiment=lfw_vervat", "trainer.max_epochs=6"], [0]),
    "usps": (["experiment=usps_vervat", "data.labeled=160", "budget=quick"], [0, 1, 2]),
}
CONTESTANTS = ("textbook", "suite", "suite in float32")


def measure() -> dict[str, float]:
    figures: dict[str, float] = {}
    for case, (overrides, seeds) in CASES.items():
        for contestant in CONTESTANTS:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                runs = [fresh.submit(contest, contestant, [*overrides, f"seed={seed}"]).result() for seed in seeds]
            seconds, accuracies, memory = zip(*runs, strict=True)
            name = f"{case}, {contestant}"
            figures[f"{name}: seconds"] = fmean(seconds)
            figures[f"{name}: speed-up"] = figures[f"{case}, textbook: seconds"] / fmean(seconds)
            figures[f"{name}: accuracy"] = fmean(accuracies)
            if len(seeds) > 1:
                figures[f"{name}: accuracy's deviation"] = stdev(accuracies)
            figures[f"{name}: peak GB"] = max(memory)
    return figures


def contest(contestant: str, overrides: list[str]) -> tuple[float, float, float]:
    """Seconds of training, test accuracy, and the process's peak memory in GB."""
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    config = compose_config(*overrides)
    data = build("data", config["data"], seed=config["seed"])
    split, device = data.split, hardware.choose_device("auto", 1)
    shape, epochs = tuple(split.training.images.shape[1:]), config["trainer"]["max_epochs"]
    torch.manual_seed(config["seed"])
    started = time.perf_counter()
    if contestant == "textbook":
        embedder = TextbookVerVat(shape, config["encoder"], config["method"])
        silent = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
        trainer = Trainer(max_epochs=epochs, accelerator=device.type, devices=1, **silent)
        trainer.fit(embedder, loaders(split.training, data.batch_pairs))
    else:
        hardware.keep_freed_memory()
        embedder = build("encoder", config["encoder"], image_shape=shape)
        precision = hardware.choose_precision("auto" if contestant == "suite" else "32-true", device)
        with tempfile.TemporaryDirectory() as folder:
            progress = training.Progress(config["seed"], Path(folder) / training.CHECKPOINT, Tracker())
            method = build("method", config["method"], encoder=embedder)
            training.fit(method, data, {"max_epochs": epochs, "precision": precision}, device, progress)
    seconds = time.perf_counter() - started

    embedder.to(device)
    accepted = distances_of(embedder, split.evaluation, device) <= threshold_of(Fitted(embedder), split, device)
    accuracy = (accepted == split.evaluation.same).float().mean().item()
    return seconds, accuracy, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
