"""Runs that differ in nothing but the seed. They are the only runs that a report averages."""

import json
import statistics
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from suite.core.runs.record import Record

MISSING = "missing"
NOT_ASKED = "-"
LEGEND = "Mean ± standard deviation (number of seeds)."

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass
class Group:
    settings: dict[str, Any]  # without the seed
    fingerprint: str
    method_source: str
    records: list[Record]  # one a seed, of any status

    @property
    def finished(self) -> list[Record]:
        return [record for record in self.records if record.status == "finished"]

    def fact(self, name: str, default: Any = None) -> Any:
        return next((record.facts[name] for record in self.records if name in record.facts), default)

    def values(self, metric: str) -> dict[int, float]:
        """Seed -> value, for the runs that have one."""
        return {r.settings["seed"]: r.metrics[metric] for r in self.finished if metric in r.metrics}

    def mean(self, metric: str) -> float | None:
        values = self.values(metric).values()
        return statistics.fmean(values) if values else None

    def spread(self, metric: str) -> float | None:
        """The sample standard deviation over seeds. One seed has none."""
        values = self.values(metric).values()
        return statistics.stdev(values) if len(values) > 1 else None

    def cell(self, metric: str, scale: float = 100, digits: int = 1) -> str:
        """As in `73.5 ± 1.2 (3), 1 failed`. A run without a value is named, and never silently left out."""
        parts = []
        if (mean := self.mean(metric)) is not None:
            spread = self.spread(metric)
            plus_minus = "" if spread is None else f" ± {scale * spread:.{digits}f}"
            parts.append(f"{scale * mean:.{digits}f}{plus_minus} ({len(self.values(metric))})")
        gaps = Counter(
            record.unavailable.get(metric, "not measured") if record.status == "finished" else record.status
            for record in self.records
            if metric not in record.metrics
        )
        seeds = {str(record.settings["seed"]) for record in self.records}
        gaps += Counter({MISSING: len(asked(self.records, "seed") - seeds)})
        parts += [why if not parts and len(gaps) == 1 else f"{count} {why}" for why, count in sorted(gaps.items())]
        return ", ".join(parts)


def split_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    parts: dict[Key, list[Item]] = {}
    for item in items:
        parts.setdefault(key(item), []).append(item)
    return parts


def asked(records: Iterable[Record], key: str) -> set[str]:
    """The values of `key` in the sweeps that made these runs, as they were written."""
    return {value for record in records for value in record.config.get("axes", {}).get(key, ())}


def never_started(records: Sequence[Record]) -> dict[str, list[Record]]:
    """Each experiment that a sweep asked for and that has no run, with that sweep's other runs."""
    started = {name for record in records for name in (record.config.get("experiment"), experiment_of(record))}
    absent: dict[str, list[Record]] = {}
    for record in records:
        by_method = {f"{record.settings['data.name']}_{method}" for method in asked([record], "method")}
        for name in (asked([record], "experiment") | by_method) - started:
            absent.setdefault(name, []).append(record)
    return absent


def experiment_of(record: Record) -> str:
    return f"{record.settings['data.name']}_{record.settings['method.name']}"


def with_valid_settings(records: Iterable[Record]) -> list[Record]:
    """A mistyped value is listed among the failed runs, and must not become a row or a column."""
    return [record for record in records if not record.facts.get("invalid_setting")]


def group_over_seeds(records: Iterable[Record]) -> list[Group]:
    """In an order that does not depend on that of `records`. A seed that is met twice counts once.

    A run whose settings were refused joins no group.
    """

    def shared(record: Record) -> tuple[str, str, str]:
        settings = {key: value for key, value in record.settings.items() if key != "seed"}
        return json.dumps(settings, sort_keys=True), record.fingerprint, record.method_source

    groups = []
    for (settings, fingerprint, source), members in sorted(split_by(with_valid_settings(records), shared).items()):
        seeds = split_by(members, lambda record: record.settings["seed"])
        groups.append(Group(json.loads(settings), fingerprint, source, [preferred(seeds[s]) for s in sorted(seeds)]))
    return groups


def preferred(copies: Iterable[Record]) -> Record:
    """Of the copies of one run, the first that is finished, else the first that says why it failed."""
    return min(copies, key=lambda record: ("finished", "failed", "unfinished").index(record.status))


def differing_keys(groups: Sequence[Group]) -> list[str]:
    keys = sorted({key for group in groups for key in group.settings})
    return [key for key in keys if len({repr(group.settings.get(key)) for group in groups}) > 1]


def distinguish(groups: Sequence[Group], shown: Collection[str] = ()) -> list[str]:
    """For each group, the words that set it apart from the others, beside the settings that are `shown` already."""
    keys = [key for key in differing_keys(groups) if key not in shown]
    other_data = len({group.fingerprint for group in groups}) > 1
    other_source = len({group.method_source for group in groups}) > 1
    labels = []
    for group in groups:
        words = [f"{key}={setting_text(group.settings[key])}" for key in keys if key in group.settings]
        words += [f"data {group.fingerprint[:6] or 'unread'}"] * other_data
        words += [f"source {group.method_source[:6]}"] * other_source
        labels.append(" ".join(words))
    return labels


def setting_text(value: Any) -> str:
    """As it is written in an override."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def hardware_text(records: Iterable[Record]) -> str:
    named = (record.hardware for record in records if "name" in record.hardware)
    used = {f"{hardware['name']} ({hardware.get('precision', 'unknown precision')})" for hardware in named}
    return " and ".join(sorted(used)) or "unknown hardware"
