"""A finished search as metrics, curves, a table of all its tests, and the lines that it prints."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from suite.core.report.groups import split_by
from suite.core.runs.job import Findings
from suite.weak.io.reading import row_counts
from suite.weak.search.conclusion import LEAST_CHECKED_P, Conclusion, largest_of, p_text, p_value
from suite.weak.search.events import SearchEvents, Spectrum
from suite.weak.search.excess import Excess
from suite.weak.search.figures import percent, search_figures, z_text
from suite.weak.search.flattening import Treatment
from suite.weak.search.scan import Scan

NO_CLOSURE = "the sidebands do not close"
EVIDENCE_SIGMA, DISCOVERY_SIGMA = 3, 5
SHOWN_FEATURES, FEATURE_BINS = 8, 16


def findings_of(data: SearchEvents, scan: Scan, conclusion: Conclusion, selected: np.ndarray) -> Findings:
    """`selected` are the events that pass the cut of the largest excess, at any z."""
    spectrum, largest, obstacle = scan.spectrum, conclusion.largest, conclusion.obstacle
    best = _row(largest, spectrum.edges)
    metrics = {"search/position": _position(largest, spectrum.edges)}
    metrics |= {f"search/{name}": best[name] for name in ("observed", "expected")}
    position = z_text(metrics["search/position"], width=best["high"] - best["low"])
    categories = data.rows.recipe.code_of if data.rows.recipe else {}
    samples = _samples(spectrum, largest, selected)
    claims = {
        "search/local_p": p_value(largest.sigma),
        "search/global_p": p_value(conclusion.global_sigma),
        "search/global_sigma": conclusion.global_sigma,
    }
    facts = {
        "data": data.title,
        "z": data.request.z,
        "features": {name: str(treatment) for name, treatment in scan.treatments.items()},
        "still_follow_z": scan.follows_z,
        "events": len(spectrum.z),
        "rows": data.rows.counts,
        "dropped_rows": data.rows.dropped,
        "tests": conclusion.tests,
        "largest": {name: _short(best[name], 8) for name in ("low", "high", "cut", "expected_error")},
        "categories": _commonest(scan, samples, categories),
        "extrapolated": not obstacle and claims["search/global_p"] < LEAST_CHECKED_P,
        "verdict": _verdict(conclusion, f"{data.request.z} = {position}"),
    }
    windows = pd.DataFrame(_row(largest_of(cuts), spectrum.edges) for cuts in conclusion.by_window)
    curves: dict[str, Any] = {
        "windows": {name: _short(windows[name], 8) for name in ("low", "high", "bins", "local_sigma", "closes")},
        "spectra": _spectra(scan, conclusion),
        "features": _features(scan, samples, without=categories),
    }
    every_test = pd.DataFrame(_row(excess, spectrum.edges) for cuts in conclusion.by_window for excess in cuts)
    if obstacle:
        every_test = every_test.drop(columns=["local_p", "local_sigma"])
    return Findings(
        model=None,
        headline=f"no p-value: {NO_CLOSURE}" if obstacle else f"global p {p_text(conclusion.global_sigma)}",
        summary=_summary(scan, conclusion, facts, best, curves["features"]),
        metrics=metrics if obstacle else metrics | claims,
        unavailable=dict.fromkeys(claims, NO_CLOSURE) if obstacle else {},
        curves=curves,
        facts=facts,
        figures=search_figures(curves, facts, has_p_value=not obstacle),
        files={"windows.csv": every_test.to_csv(index=False, float_format="%.8g", lineterminator="\n")},
    )


def _row(excess: Excess, edges: np.ndarray) -> dict[str, Any]:
    window = excess.window
    inside = np.arange(window.start, window.stop)
    expected, covariance = excess.background(inside)
    observed = float(excess.passed[inside].sum())
    return {
        "low": float(edges[window.start]),
        "high": float(edges[window.stop]),
        "bins": window.width,
        "cut": excess.cut,
        "observed": observed,
        "expected": float(expected.sum()),
        "expected_error": float(np.sqrt(max(0, covariance.sum()))),
        "excess": observed - float(expected.sum()),
        "local_p": p_value(excess.sigma),
        "local_sigma": excess.sigma,
        "closes": int(excess.closes(excess.tails)),
    }


def _position(excess: Excess, edges: np.ndarray) -> float:
    """The mean z of what lies above the background, in the window and its gaps."""
    window = excess.window
    bins = np.arange(window.start - window.gap, window.stop + window.gap)
    above = (excess.passed[bins] - excess.background(bins)[0]).clip(min=0)
    return float(np.average((edges[bins] + edges[bins + 1]) / 2, weights=above if above.any() else None))


def _spectra(scan: Scan, conclusion: Conclusion) -> dict[str, Any]:
    """Of the counted events, under the classifiers of the largest excess."""
    largest, edges = conclusion.largest, scan.spectrum.edges
    (cuts,) = (cuts for cuts in conclusion.by_window if cuts[0].window == largest.window)
    lower, inside, upper = largest.window.regions(len(edges) - 1)
    expected, covariance = largest.background(np.arange(lower[0], upper[-1] + 1))
    return {
        "edges": _short(edges, 8),
        "all": _short([scan.total, np.sqrt(scan.squares)]),
        "cuts": [excess.cut for excess in cuts],
        "passed": _short([excess.passed for excess in cuts]),
        # A count's variance over the count.
        "units": _short(largest.bands[-1].counts.units, 3),
        "regions": [[int(region[0]), int(region[-1]) + 1] for region in (lower, inside, upper)],
        "background": _short([expected, np.sqrt(covariance.diagonal().clip(min=0))]),
    }


def _samples(spectrum: Spectrum, excess: Excess, selected: np.ndarray) -> dict[str, np.ndarray]:
    """All events in the window, the selected ones there, and the selected ones in the sidebands."""
    lower, inside, upper = excess.window.regions(len(spectrum.edges) - 1)
    return {
        "all": np.flatnonzero(np.isin(spectrum.bins, inside)),
        "window": selected[np.isin(spectrum.bins[selected], inside)],
        "sidebands": selected[np.isin(spectrum.bins[selected], np.r_[lower, upper])],
    }


def _commonest(scan: Scan, samples: dict[str, np.ndarray], categories: Mapping[str, dict[str, int]]) -> list[str]:
    texts = []
    for name, code_of in categories.items():
        codes = scan.spectrum.features[scan.rows, scan.spectrum.feature_names.index(name)]
        shares = pd.Series(codes[samples["window"]]).value_counts(normalize=True, dropna=False)
        if len(shares) and (value := {code: text for text, code in code_of.items()}.get(shares.index[0])):
            whole = np.mean(codes[samples["all"]] == shares.index[0])
            texts.append(f"{name} is {value} in {shares.iloc[0]:.0%} ({whole:.0%})")
    return texts


def _features(scan: Scan, samples: dict[str, np.ndarray], without: Collection[str]) -> list[dict[str, Any]]:
    """The features in which the selected events of the window differ most from all, as those histograms."""
    spectrum, found = scan.spectrum, []
    for number, name in enumerate(spectrum.feature_names):
        values = {key: spectrum.features[scan.rows[events], number].astype(float) for key, events in samples.items()}
        known = {key: column[np.isfinite(column)] for key, column in values.items()}
        if name in without or not len(known["window"]):
            continue
        ends = np.r_[np.quantile(known["all"], [0.005, 0.99]), np.quantile(known["window"], [0.02, 0.98])]
        edges = np.histogram_bin_edges(ends, FEATURE_BINS)
        shown = {key: _shares(values[key], spectrum.weights[events], edges) for key, events in samples.items()}
        difference = np.abs(np.cumsum(shown["window"][0] - shown["all"][0])).max()
        medians = [np.median(known[key]) for key in ("window", "all")]
        numbers = {key: _short(value, 3) for key, value in (shown | {"medians": medians}).items()}
        found.append((difference, {"name": name, "range": _short(edges[[0, -1]], 8), **numbers}))
    return [feature for _, feature in sorted(found, key=lambda item: -item[0])[:SHOWN_FEATURES]]


def _shares(values: np.ndarray, weights: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """[2, bins]: each bin's share of the weight, and its error."""
    sums, squares = (np.histogram(values, edges, weights=summed)[0] for summed in (weights, weights**2))
    return np.array([sums, np.sqrt(squares)]) / (weights.sum() or 1)


def _verdict(conclusion: Conclusion, place: str) -> str:
    if conclusion.obstacle:
        return (
            f"No p-value can be given, because the background estimate does not close: {conclusion.obstacle}. Leave "
            "out the features that follow z most, or search a range of z without a threshold or another peak."
        )
    if conclusion.global_sigma < EVIDENCE_SIGMA:
        return "No significant excess."
    strength = "over five sigma" if conclusion.global_sigma >= DISCOVERY_SIGMA else "three to five sigma"
    return f"An excess of {strength} at {place}."


def _summary(
    scan: Scan, conclusion: Conclusion, facts: dict[str, Any], best: dict[str, Any], features: Sequence[dict[str, Any]]
) -> list[tuple[str, str]]:
    z, edges = facts["z"], scan.spectrum.edges
    searched, window = (z_text(a, b, width=b - a) for a, b in (edges[[0, -1]], (best["low"], best["high"])))
    alike = split_by(scan.treatments, scan.treatments.__getitem__)
    treated = [f"{treatment}: {', '.join(names)}" for treatment, names in alike.items() if treatment != Treatment.NONE]
    if scan.follows_z:
        treated.append("the features together may still follow z, so the background may bend")
    counts = (
        f"{best['observed']:.6g} events, and {best['expected']:.4g} ± {best['expected_error']:.3g} from the sidebands"
    )
    medians = [f"{f['name']} {f['medians'][0]:.3g} ({f['medians'][1]:.3g})" for f in features[:4]]
    lines = [
        ("Rows", row_counts(facts["rows"], facts["dropped_rows"])),
        ("Events", f"{facts['events']:,} in {z} = {searched}, of which a fifth only train"),
        ("Tried", f"{len(scan.windows)} windows, each with cuts that keep {', '.join(map(percent, scan.cuts))}"),
        ("Dependence on z", "; ".join(treated) or "none found"),
        (
            "Largest excess",
            f"{z} = {window}, in the top {percent(best['cut'])}: {counts}",
        ),
        ("Selected events", f"medians, beside those of the whole window: {', '.join(medians) or 'none'}"),
        *(("", text) for text in facts["categories"]),
        ("Closure", f"fails in {len(conclusion.failed)} of the {len(conclusion.checks)} windows away from the excess"),
    ]
    if not conclusion.obstacle:
        allowed = f"{p_text(conclusion.global_sigma)}, allowing for {conclusion.tests} tests"
        note = f"; below {LEAST_CHECKED_P} it is extrapolated by an asymptotic formula" * facts["extrapolated"]
        bands = ", helped by the purer events above the tighter cuts" * (len(conclusion.largest.bands) > 1)
        lines += [("Local p", p_text(conclusion.largest.sigma) + bands), ("Global p", allowed + note)]
    return [*lines, ("Result", facts["verdict"])]


def _short(values: ArrayLike, digits: int = 5) -> Any:
    """As (nested lists of) numbers with few digits."""
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values).tolist()
