"""LightGBM as a physicist would use it, on the default's own inputs: decorrelated, and with its flags."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import torch
from scipy.special import expit

from benchmarks.yardstick.tables import Table
from suite.weak.data.base import EventData, prepared
from suite.weak.data.events import BinnedEvents
from suite.weak.guard.survey import Survey
from suite.weak.methods.assembly import assemble
from suite.weak.methods.cwola import rich_bins
from suite.weak.methods.robust_wsc import RobustWsc
from suite.weak.methods.wsc import Wsc
from suite.weak.networks import Classifier
from suite.weak.scorer import Scorer

RIVALS = ("cwola", "fractions", "sweights", "supervised")
LEAVES, RICH_SHARES, ROUNDS, TUNING_BAGS = (3, 8, 31), (0.3, 0.5), (10, 20, 40, 80, 160, 320), 2
FIXED = {
    "learning_rate": 0.1,
    "bagging_fraction": 0.6,
    "bagging_freq": 1,
    "feature_fraction_bynode": 0.6,
    "min_data_in_leaf": 40,
    "lambda_l2": 1,
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Choice:
    leaves: int
    rich_share: float | None
    rounds: int


class Bag(Classifier):
    """Takes the networks' place in a scorer."""

    def __init__(self, names: list[str], boosters: list[lightgbm.Booster]) -> None:
        super().__init__(names, [], 1)
        self.boosters = boosters

    def logits(self, features: Any) -> torch.Tensor:
        logits = [booster.predict(features.numpy(), raw_score=True, num_threads=1) for booster in self.boosters]
        return torch.from_numpy(np.mean(logits, axis=0)).float()[None]


def tune(rival: str, table: Table, data: EventData, merit: Callable[[np.ndarray], float]) -> Choice:
    """By the truth of the validation events, which the default never has. The rounds double while that pays."""
    scorer, tried = _untrained(data), {}
    watched = prepared(data.split.held_out, data.split.z_values()[1], scorer.preparation).features
    for leaves, share in itertools.product(LEAVES, RICH_SHARES if rival == "cwola" else [None]):
        starts = [_booster(rival, table, data, scorer, leaves, share, seed) for seed in range(TUNING_BAGS)]
        bag, merits = Bag(scorer.classifier.feature_names, [booster for booster, _ in starts]), []
        for done, rounds in itertools.pairwise([0, *ROUNDS]):
            for (booster, objective), _ in itertools.product(starts, range(rounds - done)):
                booster.update(fobj=objective)
            merits.append(merit(bag.logits(watched)[0].numpy()))
            tried[Choice(leaves, share, rounds)] = merits[-1]
            if rounds >= 80 and merits[-1] < merits[-2] + 2e-4:
                break
    return max(tried, key=tried.__getitem__)


def train(rival: str, table: Table, data: EventData, choice: Choice, seed: int) -> Scorer:
    def fitted(part: EventData) -> Scorer:
        scorer, boosters = _untrained(part), []
        for bag in range(table.bags):
            booster, objective = _booster(
                rival, table, part, scorer, choice.leaves, choice.rich_share, 100 * seed + bag
            )
            for _ in range(choice.rounds):
                booster.update(fobj=objective)
            boosters.append(booster)
        scorer.classifier = scorer.arguments["classifier"] = Bag(scorer.classifier.feature_names, boosters)
        return scorer

    if (assigned := data.folds()) is None:
        return fitted(data)
    keys, folds = assigned
    return fitted(data).with_folds([fitted(data.training_on(folds != fold)) for fold in folds.unique()], keys, folds)


def _untrained(data: EventData) -> Scorer:
    survey = Survey(*data.trained())
    return assemble(
        lambda classifier, **_: Wsc(classifier=classifier), data, survey, 1, [], **RobustWsc.encoder_defaults
    ).scorer


def _booster(
    rival: str, table: Table, data: EventData, scorer: Scorer, leaves: int, share: float | None, seed: int
) -> tuple[lightgbm.Booster, Any]:
    """With the objective to pass to each update, if it is not LightGBM's own."""
    events = data.training_inputs(scorer.preparation)
    weights, fractions = events.weights.numpy(), events.fractions[events.bins].numpy().astype(float)
    options = FIXED | {"num_leaves": leaves, "seed": seed, "objective": "cross_entropy"}
    if rival == "sweights":
        sweights = table.sweights(data.trained()[1].numpy()) if table.sweights else _binned_sweights(events)
        start = np.log(np.average(fractions, weights=weights) / np.average(1 - fractions, weights=weights))

        def objective(logits: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            """Each event as signal with its sWeight, and as background with the rest. The cap keeps it finite."""
            scores = expit(logits + start)
            return weights * (scores - sweights), weights * scores * (1 - scores)

        options |= {"objective": "none", "max_delta_step": 2}
        return lightgbm.Booster(options, lightgbm.Dataset(events.features.numpy(), params=options)), objective
    if rival == "cwola":
        targets = rich_bins(events, share)[events.bins].numpy()
    else:
        targets = events.labels.numpy() if rival == "supervised" else (fractions - fractions.min()) / np.ptp(fractions)
    inputs = lightgbm.Dataset(events.features.numpy(), targets.astype(float), weight=weights, params=options)
    return lightgbm.Booster(options, inputs), None


def _binned_sweights(events: BinnedEvents) -> np.ndarray:
    """Pivk and Le Diberder's weights, with the bins' fractions as the fit. They are a straight line in the fraction."""
    shares, fractions = events.bin_shares().double(), events.fractions.double()
    mean = shares @ fractions
    return (mean + (fractions - mean) * mean * (1 - mean) / (shares @ (fractions - mean).square()))[events.bins].numpy()
