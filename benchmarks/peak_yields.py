"""Are the fitted yields and their errors right? Pulls on generated spectra, before and after the best cut.

python -m benchmarks.peak_yields [--spectra 100] [--first 0] [--whole-runs | --no-signal] [-o pulls.csv]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import suite
from benchmarks.peak_spectra import FEATURES, Generated, generate
from suite.core.errors import SuiteError
from suite.core.runs.record import RESULT, read_record
from suite.weak.io.reading import Request
from suite.weak.spectrum.cuts import expected_significances
from suite.weak.spectrum.known_peak import KnownPeak

FOLDS = 3


def with_linear_scores(spectrum: Generated) -> dict[str, float]:
    """The run's fit and its choice of a cut. A quick classifier of peak against sidebands gives out-of-fold scores."""
    z, weights = spectrum.events["mass"].to_numpy(), spectrum.events["weight"].to_numpy()
    fit = KnownPeak(Request("mass"), spectrum.stated_peak).fit(z, weights, None)
    inside = (fit.low <= z) & (z <= fit.high)
    z, weights, features = z[inside], weights[inside], spectrum.events[FEATURES].to_numpy()[inside]
    simulation = spectrum.simulation[spectrum.simulation["mass"].between(fit.low, fit.high)]
    folds, scores, simulated = np.arange(len(z)) % FOLDS, np.empty(len(z)), []
    for fold in range(FOLDS):
        seen = folds != fold
        model = LogisticRegression().fit(features[seen], abs(z[seen] - fit.peak.position) < 1.5 * fit.peak.width)
        scores[~seen] = model.predict_proba(features[~seen])[:, 1]
        simulated.append(model.predict_proba(simulation[FEATURES].to_numpy())[:, 1])
    significances = expected_significances(fit, z, weights, scores)
    cut = max(filter(None, significances), key=significances.__getitem__)
    after = fit.after_cut(z[scores >= cut], weights[scores >= cut])
    assert after is not None
    passing = (np.array(simulated) >= cut).mean(axis=0)
    return _row(fit.yields().signal, after.yields().signal, simulation["weight"], passing)


def with_a_whole_run(spectrum: Generated) -> dict[str, float]:
    settings = ["data.z=mass", "data.weight=weight", f"data.features={FEATURES}", f"data.peak={spectrum.stated_peak}"]
    with tempfile.TemporaryDirectory() as runs:
        run = suite.train("experiment=events", "budget=quick", f"paths.runs={runs}", *settings, events=spectrum.events)
        model, metrics, facts = run.model, run.metrics, read_record(run.folder / RESULT).facts
    simulation = spectrum.simulation[spectrum.simulation["mass"].between(*facts["fit"]["range"])][::5]
    # Each fold scored its share of the training events, and the whole model the held-out ones.
    held_out = facts["held_out_events"] / (facts["held_out_events"] + facts["training_events"])
    whole, *folds = (scorer.predict(simulation)["score"] >= metrics["cut/score"] for scorer in (model, *model.folds))
    before, after = ((metrics[f"{part}/signal"], metrics[f"{part}/signal_error"]) for part in ("fit", "cut"))
    return _row(before, after, 5 * simulation["weight"], held_out * whole + (1 - held_out) * np.mean(folds, axis=0))


def _row(before: tuple[float, float], after: tuple[float, float], weights: pd.Series, passing: np.ndarray) -> dict:
    row = {}
    for name, (value, error), truth in (("before", before, weights.sum()), ("after", after, weights @ passing)):
        row |= {f"true_{name}": truth, f"fitted_{name}": value, f"error_{name}": error, name: (value - truth) / error}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first spectrum's seed")
    parser.add_argument("--whole-runs", action="store_true", help="score by experiment=events, which takes longer")
    parser.add_argument("--no-signal", action="store_true", help="count the peaks that are found in background alone")
    parser.add_argument("-o", "--out", type=Path)
    arguments = parser.parse_args()
    rows = []
    for seed in range(arguments.first, arguments.first + arguments.spectra):
        spectrum = generate(seed, signal_scale=not arguments.no_signal)
        row = {"seed": seed, "signal": spectrum.shapes[0], "background": spectrum.shapes[1]}
        try:
            rows.append(row | (with_a_whole_run if arguments.whole_runs else with_linear_scores)(spectrum))
        except SuiteError as error:
            print(f"Spectrum {seed} stopped: {str(error)[:150]}", flush=True)
    print(f"{len(rows)} of {arguments.spectra} spectra gave a yield.")
    if rows:
        table = pd.DataFrame(rows)
        foreign = (table["signal"] + table["background"]).str.contains("*", regex=False)
        for title, part in {"All": table, "With a shape that the fit lacks": table[foreign]}.items():
            print(f"\n{title}\n{part[['before', 'after']].agg(['count', 'mean', 'std', 'min', 'max']).round(2)}")
        print(f"\nMean pulls\n{table.groupby('signal')[['before', 'after']].mean().round(2)}")
        if arguments.out:
            table.round(3).to_csv(arguments.out, index=False)


if __name__ == "__main__":
    main()
