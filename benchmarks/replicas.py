"""How long 30 WSC networks take to reach an AUC on the toy data, as replicas and as plain Lightning fits."""

import numpy as np

from benchmarks.weak_contest import Trace, aucs_of, contest

# Within about 0.001 of full supervision.
TARGET_AUC = 0.99


def measure() -> dict[str, float]:
    sides = {}
    for bins, overrides in (("sampled", []), ("whole", ["data.batch_events=all"])):
        sides |= {f"{side}, {bins}": traces for side, traces in contest("experiment=toy_wsc", *overrides).items()}

    seconds = {side: timings(traces) for side, traces in sides.items()}
    figures = {}
    for ours, theirs in (("sampled", "whole"), ("whole", "whole"), ("sampled", "sampled")):
        for rule, taken in seconds[f"replicas, {ours}"].items():
            figures[f"speed-up, {ours} over plain {theirs} bins, {rule}"] = seconds[f"plain, {theirs}"][rule] / taken
    for side, traces in sides.items():
        aucs = aucs_of(traces)
        figures |= {f"{side} bins, {rule}: seconds": taken for rule, taken in seconds[side].items()}
        figures[f"{side} bins: final median AUC"] = np.median(aucs[-1])
        figures[f"{side} bins: networks that reach {TARGET_AUC}"] = (aucs >= TARGET_AUC).any(axis=0).sum()
    return {label: float(value) for label, value in figures.items()}


def timings(traces: list[Trace]) -> dict[str, float]:
    """A side's seconds under each rule for stopping."""
    epoch = first_at_target(np.median(aucs_of(traces), axis=1))
    return {
        f"median AUC {TARGET_AUC}": sum(trace.seconds[epoch] for trace in traces),
        # A plain fit stops by itself, while replicas wait for the slowest.
        f"every AUC {TARGET_AUC}": sum(trace.seconds[first_at_target(trace.aucs).max()] for trace in traces),
        "whole schedule": sum(trace.seconds[-1] for trace in traces),
    }


def first_at_target(aucs: np.ndarray) -> np.ndarray:
    """Along the first axis, the first epoch at the target; the last one for a network that never gets there."""
    reached = aucs >= TARGET_AUC
    return np.where(reached.any(axis=0), reached.argmax(axis=0), len(aucs) - 1)
