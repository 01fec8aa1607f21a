"""python -m benchmarks.yardstick RUNS_DIR -o OUT_DIR [--tables a,b] [KEY=VALUE ...]

The real tables lie in $SUITE_DATA. Finished work in RUNS_DIR is reused. KEY=VALUE are settings of the default.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import suite
from benchmarks.yardstick import rivals
from benchmarks.yardstick.report import report
from benchmarks.yardstick.tables import TABLES, Table
from suite.core.cli.composition import compose_config
from suite.core.runs.runner import data_of
from suite.weak.data.base import EventData
from suite.weak.metrics import ScoredEvents
from suite.weak.networks import pooled_logits

SEEDS = (0, 1, 2)
# A significance improvement counts only at cuts that leave this many background events.
LEAST_BACKGROUND = 20


def figures(logits: np.ndarray, test: pd.DataFrame) -> dict[str, float]:
    """An sWeight in `signal` makes an event signal with that weight, and background with the rest."""
    signal, weights = test.signal.to_numpy(float), np.asarray(test.get("weight", 1.0))
    shares = torch.from_numpy(np.r_[signal * weights, (1 - signal) * weights])
    bins = torch.tensor(test["bin"].to_numpy() if "bin" in test else np.zeros(len(test), int)).repeat(2)
    labels = torch.arange(len(shares)) < len(test)
    scored = ScoredEvents(torch.from_numpy(logits).repeat(2), labels, shares, bins, int(bins.max()) + 1)
    roc = scored.roc
    resolved = roc.background * (1 - signal).sum() >= LEAST_BACKGROUND
    found = {"auc": roc.auc(), "significance_improvement": (roc.signal / roc.background.sqrt())[resolved].max()}
    found |= {"sculpting": scored.figures()["sculpting_loose"]} if "bin" in test else {}
    return {name: round(float(value), 4) for name, value in found.items()}


def held_out(table: Table, data: EventData) -> pd.DataFrame:
    events, z = data.split.held_out, data.split.z_values()[1].numpy()
    frame = pd.DataFrame(events.features.numpy(), columns=data.split.feature_names).assign(**{data.split.z_name: z})
    signal = table.sweights(z) if table.sweights else events.labels.numpy()
    return frame.assign(signal=signal, weight=events.weights.numpy(), bin=events.bins.numpy())


def measure(name: str, runs: Path, overrides: list[str]) -> list[dict[str, Any]]:
    rows, choices = [], {}
    for seed in SEEDS:
        (folder := runs / "tables" / f"{name}-{seed}").mkdir(parents=True, exist_ok=True)
        table = TABLES[name](seed, folder)
        settings, given = [*table.settings, f"seed={seed}"], {} if table.events is None else {"events": table.events}
        data = data_of(compose_config(*settings), given)
        test = held_out(table, data) if table.test is None else table.test

        def judged(model: Any, test: pd.DataFrame = test) -> dict[str, float]:
            return figures(pooled_logits(model.logits(test))[0].numpy(), test)

        run = suite.train(*settings, f"paths.runs='{runs}'", *overrides, **given)
        rows.append({"table": name, "seed": seed, "method": "default", **judged(run.model)})
        for rival in rivals.RIVALS[: 3 if table.sweights else 4]:
            if not (kept := folder / f"{rival}.json").exists():
                if rival not in choices:
                    choices[rival] = tuned(rival, table, data_of(compose_config(*settings, "data.tuning=true"), given))
                found = judged(rivals.train(rival, table, data, choices[rival], seed))
                kept.write_text(json.dumps({"figures": found, "choice": asdict(choices[rival])}))
            found, choice = json.loads(kept.read_text()).values()
            choices[rival] = rivals.Choice(**choice)
            rows.append({"table": name, "seed": seed, "method": rival, **found, **choice})
        print(pd.DataFrame(rows).query(f"seed == {seed}").to_string(index=False), flush=True)
    return rows


def tuned(rival: str, table: Table, data: EventData) -> rivals.Choice:
    validation = held_out(table, data).drop(columns="bin")
    return rivals.tune(rival, table, data, lambda logits: figures(logits, validation)[table.figure])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("-o", dest="out", type=Path, required=True)
    parser.add_argument("--tables", default=",".join(TABLES))
    options, overrides = parser.parse_known_args()
    results = pd.DataFrame(row for name in options.tables.split(",") for row in measure(name, options.runs, overrides))
    options.out.mkdir(parents=True, exist_ok=True)
    results.to_csv(options.out / "results.csv", index=False)
    (options.out / "report.md").write_text(report(results), encoding="utf-8")
