"""Finding, among any runs, those that form a curve: they differ in the swept settings and in nothing else."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from suite.core.report.cells import is_number
from suite.core.report.groups import Group, distinguish, split_by

SIGNAL, BACKGROUND = SORTING = ("data.signal_sorted", "data.background_sorted")
# Through fewer points, a line would suggest a trend that was not measured.
FEWEST_POINTS = 3
# In the order of tables and colours.
TITLES = {
    "fsc": "FSC",
    "wsc": "WSC",
    "plain": "WSC + adversary",
    "conditional": "WSC + conditional adversary",
    "cwola": "CWoLa",
    "raw_robust_wsc": "Robust WSC, raw features",
    "robust_wsc": "Robust WSC",
    "decorrelated_cwola": "CWoLa, decorrelated",
    # The colours start again here, so these two share those of FSC and WSC.
    "decorrelated_fsc": "FSC, decorrelated",
    "decorrelated_wsc": "WSC, decorrelated",
}


@dataclass
class Series:
    label: str
    groups: list[Group]


def has_a_place(group: Group) -> bool:
    """Rows are ordered and named by numbers, and a run can stop before its settings have been checked."""
    return bool(group.finished) or all(is_number(group.settings.get(key, 0)) for key in (*SORTING, "replicas"))


def kind(group: Group) -> str:
    """The method, or the form of its adversary, by whichever name that was run."""
    name = str(group.settings["method.name"])
    return str(group.settings.get("method.adversary", name)) if name in ("adversarial_wsc", "conditional_wsc") else name


def rank(group: Group) -> int:
    return list(TITLES).index(kind(group)) if kind(group) in TITLES else len(TITLES)


def sorting(group: Group) -> tuple[float, float]:
    return group.settings.get(SIGNAL, 0), group.settings.get(BACKGROUND, 0)


def sorting_text(signal: float, background: float) -> str:
    if signal == background:
        return f"both classes {signal:.0%} sorted" if signal else "uncorrelated"
    shares = {"signal": signal, "background": background}
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share) + " sorted"


def metric_key(group: Group, name: str) -> str:
    return f"{'val' if group.settings.get('data.tuning') else 'test'}/{name}"


def pooled(group: Group, name: str) -> np.ndarray:
    """The value of every replica of every seed that has one."""
    return np.array([value for record in group.finished for value in record.replicas.get(metric_key(group, name), [])])


def quartiles(group: Group, name: str) -> np.ndarray:
    values = pooled(group, name)
    return np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else np.full(3, np.nan)


def curve(group: Group, name: str) -> Any:
    """That of the first seed."""
    return group.finished[0].curves[name]


def labels(groups: Sequence[Group], shown: Collection[str]) -> list[str]:
    """Each group's method, and whatever besides the `shown` settings sets it apart from others of that method."""
    found = {}
    for name, members in split_by(groups, kind).items():
        for group, words in zip(members, distinguish(members, shown), strict=True):
            found[id(group)] = f"{TITLES.get(name, name)} {words}".strip()
    return [found[id(group)] for group in groups]


def series_along(groups: Iterable[Group], *keys: str, fewest: int = FEWEST_POINTS) -> list[Series]:
    def the_rest(group: Group) -> str:
        return json.dumps([{k: v for k, v in group.settings.items() if k not in keys}, group.method_source])

    swept = [group for group in groups if group.finished and all(key in group.settings for key in keys)]
    swept.sort(key=lambda group: (rank(group), *(group.settings[key] for key in keys)))
    lines = [members for members in split_by(swept, the_rest).values() if len(members) >= fewest]
    names = labels([members[0] for members in lines], keys)
    return [Series(name, members) for name, members in zip(names, lines, strict=True)]
