"""What a whole scan says: its largest excess, and either a global p-value or the reason why there is none."""

import math
import sys
from collections.abc import Callable, Sequence

from scipy.special import log_ndtr, ndtr, ndtri_exp

from suite.weak.search.excess import Excess, excesses_of
from suite.weak.search.windows import Window

# Of the windows away from the largest excess, the share in which the estimate may fail. A window fails if no curve fits
# its sidebands, or if it shows an excess of this many sigma itself.
MOST_FAILURES, FAILING_SIGMA = 0.1, 3.0
# Pseudo-experiments by the hundred cannot reach below this p-value, so smaller ones rest on the formula alone.
LEAST_CHECKED_P = 0.01


class Conclusion:
    def __init__(self, by_window: Sequence[Sequence[Excess]], abrupt_near: Callable[[Window], list[str]]) -> None:
        """`by_window` holds each window's excess at each cut. `abrupt_near` names the features with a threshold."""
        self.by_window = by_window
        self.tests = sum(map(len, by_window))
        self.largest = largest_of([largest_of(cuts) for cuts in by_window])
        self.global_sigma = global_sigma(self.largest.sigma, self.tests)
        self.abrupt = abrupt_near(self.largest.window)
        self.checks = {cuts[0].window: closes for cuts in by_window if (closes := self._check(cuts)) is not None}
        self.failed: list[Window] = [window for window, closes in self.checks.items() if not closes]

    @property
    def obstacle(self) -> str | None:
        """Why no p-value can be given."""
        if self.abrupt:
            return f"the sidebands of the largest excess show an abrupt change in {', '.join(self.abrupt)}"
        if not self.largest.closes(self.largest.tails):
            return "no smooth curve fits the pass rate in the sidebands of the largest excess"
        if len(self.failed) > max(1, MOST_FAILURES * len(self.checks)):
            return f"it fails in {len(self.failed)} of the {len(self.checks)} windows away from the largest excess"
        return None

    def _check(self, cuts: Sequence[Excess]) -> bool | None:
        """Whether the estimate holds in a window, once the largest excess is hidden. None if that leaves too little."""
        peak, window, tails = self.largest.window, cuts[0].window, self.largest.tails
        hidden = slice(max(0, peak.start - 2 * peak.gap), peak.stop + 2 * peak.gap)
        counts = [band.counts.without(hidden) for band in cuts[-1].bands]
        overlaps = window.stop > hidden.start and window.start < hidden.stop
        if overlaps or not all(len(region) for region in counts[0].occupied(window)):
            return None
        again = excesses_of(window, [excess.cut for excess in cuts], counts)
        return again[-1].closes(tails) and largest_of(again).sigma < math.sqrt(FAILING_SIGMA**2 + tails)


def largest_of(excesses: Sequence[Excess]) -> Excess:
    return max(excesses, key=lambda excess: excess.sigma)


def global_sigma(local_sigma: float, tests: int) -> float:
    """Šidák's correction, 1 - (1 - p)^tests. Tests that overlap only make it err on the safe side."""
    log_p = float(log_ndtr(-local_sigma))
    if log_p < -40:
        return float(-ndtri_exp(log_p + math.log(tests)))
    return float(ndtri_exp(tests * log_ndtr(local_sigma)))


def local_sigma_for(sigma: float, tests: int) -> float:
    """The local significance that gives a global `sigma`."""
    return float(ndtri_exp(log_ndtr(sigma) / tests))


def p_value(sigma: float) -> float:
    """One-sided, and no smaller than a float can hold."""
    return max(float(ndtr(-sigma)), sys.float_info.min)


def p_text(sigma: float) -> str:
    return f"{p_value(sigma):.2g}" + (f" ({sigma:.1f} sigma)" if sigma > 0 else "")
