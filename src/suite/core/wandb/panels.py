"""A W&B dashboard as plain data, so that it can be checked against what runs log without importing wandb."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Panel:
    """`keys` are named as a run logs them.

    line: learning curves, against the epoch. bar: final metrics. scatter: one final metric, against the setting or
    final metric `x`. image: a run's figures, as `figures/<name>`.
    """

    kind: Literal["line", "bar", "scatter", "image"]
    title: str
    keys: tuple[str, ...]
    x: str | None = None


# A section's title -> its panels.
Dashboard = dict[str, list[Panel]]
