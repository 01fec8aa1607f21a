"""How long `python -m suite.report` takes over 2,000 run folders."""

import itertools
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.timing import timed
from suite.core.files import digest
from suite.core.runs.identity import folder_name
from suite.core.runs.record import Record
from suite.verification.report.published import COLUMNS, METHODS

RUNS = 2000
DATA = {"lfw": COLUMNS["lfw"], "bhsig": COLUMNS["sonof"], "usps": COLUMNS["usps"]}
METRICS = ("accuracy", "accuracy_low", "accuracy_high", "auc", "eer", "tar_at_far_1", "oracle_accuracy")
FORGERY_METRICS = ("forgery_far", "forgery_auc", "forgery_eer")


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        runs = Path(scratch, "runs")
        for record in itertools.islice(_records(), RUNS):
            record.write(runs / folder_name(record.settings, "", record.run))
        seconds, _ = timed(Path(scratch), "-m", "suite.report", runs, "-o", "report")
        return {"a report over 2,000 runs: seconds": seconds}


def _records() -> Iterator[Record]:
    """Seed after seed of Table I at both budgets, with a grid of VerVAT's settings on USPS."""
    rng = random.Random(0)
    for seed in itertools.count():
        for budget, data, method in itertools.product(("paper", "quick"), DATA, [*METHODS, "siamese"]):
            for labeled in DATA[data]:
                yield _record(rng, seed, budget, data, method, labeled, {})
        for alpha, epsilon, direction in itertools.product((0.05, 0.2, 0.5), (0.5, 2, 4), ("adversarial", "random")):
            changes = {"method.alpha": alpha, "method.epsilon": epsilon, "method.direction": direction}
            yield _record(rng, seed, "quick", "usps", "vervat", 160, changes)


def _record(
    rng: random.Random, seed: int, budget: str, data: str, method: str, labeled: int | str, changes: dict[str, Any]
) -> Record:
    settings = {"family": "verification", "budget": budget, "seed": seed, "data.name": data, "data.labeled": labeled}
    settings |= {"method.name": method, "method.alpha": 0.1, "method.epsilon": 1, "method.direction": "adversarial"}
    # As many settings as a real run has.
    settings |= {f"encoder.option_{number}": number for number in range(20)} | changes
    names = METRICS + FORGERY_METRICS * (data == "bhsig")
    return Record(
        run=digest(settings),
        status="finished",
        config={"experiment": f"{data}_{method}", "study": "table1", "trial": None, **settings},
        settings=settings,
        fingerprint=digest(data),
        method_source=digest(method),
        code="0.1.0+00000000",
        metrics={f"test/{name}": rng.uniform(0.6, 0.9) for name in names},
        facts={"data": data, "labeled_pairs": 2200 if labeled == "all" else labeled, "uses_pairing": False},
        seconds=10.0,
        hardware={"device": "cpu", "name": "generated", "threads": 1, "precision": "32-true"},
    )
