"""From a search's trials to an experiment file with the best values."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from omegaconf import OmegaConf

from suite.core.errors import SuiteError
from suite.core.files import write_text
from suite.core.report.groups import split_by
from suite.core.runs.record import Record
from suite.core.tuning.space import searched_keys


@dataclass
class BestTrial:
    data: str
    method: str
    values: dict[str, Any]  # under dotted keys
    objective: str
    score: float
    trials: int

    def describe(self) -> str:
        return f"best of {self.trials} trials, {self.objective} {self.score:.4f}"


def searches_of(records: Iterable[Record]) -> dict[tuple[str, str], list[Record]]:
    """The trials of each data set and method."""
    trials = (record for record in records if record.is_trial)
    return split_by(trials, lambda record: (record.settings["data.name"], record.settings["method.name"]))


def best_trials(records: Iterable[Record]) -> list[BestTrial]:
    """For each data set and method. A trial's score is its mean over folds, seeds and whatever else was swept."""
    if not (searches := searches_of(records)):
        raise SuiteError("These runs hold no trials. Make some with `python -m suite.run study=tune`.")
    return [_best(*names, trials) for names, trials in sorted(searches.items())]


def write_experiment(best: BestTrial, folder: Path) -> Path:
    """Other values in an existing file are kept."""
    path = folder / f"{best.data}_{best.method}.yaml"
    defaults = [{"override /data": best.data}, {"override /method": best.method}]
    experiment = OmegaConf.load(path) if path.exists() else OmegaConf.create({"defaults": defaults})
    for key, value in best.values.items():
        OmegaConf.update(experiment, key, value, merge=False)
    write_text(path, f"# @package _global_\n# Tuned by suite.tune: {best.describe()}.\n{OmegaConf.to_yaml(experiment)}")
    return path


def _best(data: str, method: str, records: list[Record]) -> BestTrial:
    name = f"{data}_{method}"
    objective, keys = records[0].config["objective"], searched_keys(records[0].config["search"])
    if any(record.status == "unfinished" for record in records):
        raise SuiteError(f"Some trials of {name} are unfinished. Repeat their sweep first.")
    # trial's values -> the conditions that it ran under -> its score there
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    values: dict[str, dict[str, Any]] = {}
    for record in records:
        if record.status == "failed":
            continue
        if objective not in record.metrics:
            raise SuiteError(f"A trial of {name} has no {objective}. Trials must run on validation data.")
        own = {key: record.settings[key] for key in keys}
        others = sorted((key, value) for key, value in record.settings.items() if key not in keys)
        values[repr(own)] = own
        scores[repr(own)][repr([others, record.fingerprint, record.method_source])] = record.metrics[objective]
    conditions = {condition for trial in scores.values() for condition in trial}
    complete = {trial: fmean(found.values()) for trial, found in scores.items() if set(found) == conditions}
    if not complete:
        raise SuiteError(f"No trial of {name} has finished on all of the folds and settings that the others used.")
    winner = max(sorted(complete), key=complete.__getitem__)
    return BestTrial(data, method, values[winner], objective, complete[winner], len(complete))
