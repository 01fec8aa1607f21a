"""The lines that a finished run prints. `figures` maps each available figure of merit to its replicas' values."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from suite.core.record import NOT_ENOUGH_DATA
from suite.weak.metrics import FEWEST_A_CLASS, quartiles


def spread(values: Tensor | None, form: str) -> str:
    if values is None:
        return NOT_ENOUGH_DATA
    low, median, high = (format(value, form) for value in quartiles(values).tolist())
    return median if low == high else f"{median} (quartiles {low} to {high})"


def summary(title: str, facts: Mapping[str, Any], figures: Mapping[str, Tensor], side: str) -> list[tuple[str, str]]:
    def shown(name: str, form: str) -> str:
        return spread(figures.get(name), form)

    known = "event labels" if facts["uses_labels"] else f"the fractions of {facts['occupied_bins']} bins"
    held_out, background = facts["held_out_events"], facts["held_out_background"]
    start = [
        ("Run", title),
        ("Events", f"{facts['training_events']:,} for training, with {known}; {held_out:,} {side}"),
    ]
    auc = f"{side.capitalize()} AUC"
    if "auc" not in figures:
        counts = f"{held_out - background:,} signal and {background:,} background events"
        return [*start, (auc, f"{NOT_ENOUGH_DATA}: {counts}, and each class needs {FEWEST_A_CLASS}")]
    return [
        *start,
        (auc, shown("auc", ".4f")),
        *_reversed_replicas(figures["auc"]),
        ("Accuracy", shown("accuracy", ".2%")),
        ("Rejection", _rejection(figures)),
        ("Best eS/sqrt(eB)", shown("significance_improvement", ".1f")),
        ("Sculpting, bits", f"at 50% signal efficiency: {shown('sculpting', '.3f')}"),
        ("", f"in the top tenth of the background: {shown('sculpting_loose', '.3f')}"),
    ]


def _reversed_replicas(aucs: Tensor) -> list[tuple[str, str]]:
    """The quartiles hide a few of them."""
    count = int((aucs < 0.5).sum())
    text = f"{count} of {len(aucs)} replicas ranked the classes the wrong way round (AUC under 0.5)"
    return [("Warning", text)] if count else []


def _rejection(figures: Mapping[str, Tensor]) -> str:
    passing = float(quartiles(figures["background_passing"])[1])
    if passing < 1:
        bound = quartiles(figures["rejection"])[1]
        return f"at least {bound:.0f} at 50% signal efficiency, where no background event passes"
    events = f"{passing:.0f} background event{'s' * (round(passing) != 1)}"
    return f"{spread(figures['rejection'], '.0f')} at 50% signal efficiency, from {events}"
