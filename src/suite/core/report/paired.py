"""Differences between two methods, seed by seed, so that the luck of the split cancels."""

import math
import statistics
from dataclasses import dataclass

from scipy.special import stdtrit

from suite.core.report.grid import Strong
from suite.core.report.groups import Group

LEGEND = (
    "Mean difference over shared seeds [95% t interval] (number of seeds). A difference is called better or worse "
    "only where its interval excludes zero. The intervals are not corrected for the number of comparisons."
)


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float | None  # half the width of the interval; one seed has none
    seeds: int

    @property
    def clear(self) -> bool:
        # Equal differences at every seed, as on a small test set, give no estimate of the noise.
        return self.margin is not None and 1e-6 < self.margin < abs(self.mean)

    def cell(self, scale: float = 100, digits: int = 1) -> str:
        """For a metric of which more is better."""
        mean = f"{scale * self.mean:+.{digits}f}"
        if self.margin is None:
            return f"{mean} (1) no interval"
        low, high = (f"{scale * (self.mean + sign * self.margin):+.{digits}f}" for sign in (-1, 1))
        text = f"{mean} [{low}, {high}] ({self.seeds})"
        return Strong(f"{text} {'better' if self.mean > 0 else 'worse'}") if self.clear else f"{text} unclear"


def same_task(first: Group, second: Group) -> bool:
    """Whether a seed gives both the same data, labels and budget."""

    def task(group: Group) -> dict[str, object]:
        return {key: value for key, value in group.settings.items() if key == "budget" or key.startswith("data.")}

    return first.fingerprint == second.fingerprint and task(first) == task(second)


def paired_difference(group: Group, control: Group, metric: str) -> Difference | None:
    """`group` minus `control`; None unless they share the task and a seed."""
    ours, theirs = group.values(metric), control.values(metric)
    differences = [value - theirs[seed] for seed, value in ours.items() if seed in theirs]
    if not differences or not same_task(group, control):
        return None
    count = len(differences)
    margin = float(stdtrit(count - 1, 0.975)) * statistics.stdev(differences) / math.sqrt(count) if count > 1 else None
    return Difference(statistics.fmean(differences), margin, count)
