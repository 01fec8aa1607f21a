"""Whether a classifier may manufacture a signal, and which of its figures can be trusted."""

import math
from functools import cached_property

from suite.core.errors import SuiteError
from suite.weak.data.split import Split
from suite.weak.guard.drift import FEWEST_BACKGROUND, Truth, bracketed, like_a_drift, truth_of_features
from suite.weak.guard.evidence import Evidence
from suite.weak.guard.sidebands import poor_ranges
from suite.weak.guard.survey import Survey
from suite.weak.guard.tail import CLEAR_SIGMAS
from suite.weak.guard.witness import WITNESS_SIGMAS
from suite.weak.preparation import Preparation

# Wrong fractions or a little sculpting can lift an implied AUC above 1. This needs fractions three times too small.
ABSURD_AUC = 2
# An implied AUC may miss the true one by this much beyond its error,
AUC_TOLERANCE = 0.01
# and with a larger error it says nothing.
LARGEST_AUC_ERROR = 0.1


class Verdict:
    """`independent` is the user's statement that, within each class, the features do not depend on z."""

    def __init__(self, survey: Survey, split: Split, independent: bool = False) -> None:
        self.survey, self.split, self.independent = survey, split, independent
        self.names, self.z, events = split.feature_names, split.z_name, survey.events
        self.ordered = events.ordered
        self.sidebands = poor_ranges(events, split.edges) if self.ordered else []
        self.bracketed = self.ordered and bracketed(events)
        self.drift_like = self.ordered and like_a_drift(events)
        gaps = {f"{self.names[number]} being missing": (number, value) for number, value in survey.gap_carriers.items()}
        # Name -> the feature, and its dependence on z.
        self.carriers = {self.names[number]: (number, value) for number, value in survey.carriers.items()} | gaps

    @cached_property
    def truth(self) -> Truth | None:
        return truth_of_features(self.split)

    @property
    def witness_sigmas(self) -> float:
        """Rounded down, so that too little never reads as enough."""
        return math.floor(10 * self.survey.witness.sigmas) / 10

    def doubt_before_training(self) -> str | None:
        if self.drift_like and not self.independent and not (self.truth and self.truth.holds):
            if self.truth is None:
                return self._unwitnessed("no data can say which it is")
            if self.truth.drifting:
                return self._unwitnessed(f"the truth shows that {self._drifting(', '.join(self.truth.drifting))}")
            return self._unwitnessed(f"the truth needs {FEWEST_BACKGROUND:,} background events to rule that out")
        if self._unwitnessed_peak() and self.carriers:
            return self._unwitnessed(f"{', '.join(self.carriers)} can give {self.z} away, and a model would learn that")
        return None

    def doubt_after_training(self, evidence: Evidence) -> str | None:
        if not self.ordered:
            return None
        implied, seen = evidence.implied, evidence.implied_in_training
        if evidence.sculpted and (self.drift_like or not self.survey.witness.convincing):
            together = "" if self.carriers else " together"
            return self._unwitnessed(
                f"the score sculpts the signal-poor bins: the features give {self.z} away{together}"
            )
        absurd = (evidence.sculpted or self.carriers) and implied.clearly_above(ABSURD_AUC)
        # Signal-poor bins at one end may be too narrow to show a drift that the score follows over the whole range.
        if absurd or (not self.bracketed and implied.clearly_above(1)):
            return (
                "The score tells the bins apart better than their signal allows: it has learnt "
                f"{self.z} itself, or the fractions are too small."
            )
        if not self.bracketed and not self.independent:
            if self.drift_like and evidence.score_drifts:
                return self._unwitnessed(f"the truth shows that {self._drifting('the score')}")
            cleared = self.truth is not None and self.truth.holds and not evidence.score_drifts
            if self._unwitnessed_peak() and evidence.separates and not cleared:
                cause = f"the score tells the bins apart all the same, as a drift along {self.z} lets it"
                return self._unwitnessed(cause)
        if not evidence.separates and seen.clearly_above(implied.value, implied.error) and self._unwitnessed_peak():
            return self._unwitnessed("the model tells the bins apart only on the events that it has memorised")
        return self.doubt_before_training()

    def against_implied_auc(self, evidence: Evidence, preparation: Preparation) -> str | None:
        """Why the figure is withheld. It assumes that the bins differ in nothing but their fractions."""
        implied, kind = evidence.implied, "bins" if self.ordered else "groups"
        if not implied.error < LARGEST_AUC_ERROR:
            return "the held-out events hold too little signal to measure it"
        if implied.clearly_above(1):
            return f"the score tells the {kind} apart better than any AUC allows"
        if evidence.true_auc is not None:
            missed = abs(implied.value - evidence.true_auc) > AUC_TOLERANCE + CLEAR_SIGMAS * implied.error
            failed = missed or evidence.score_drifts
            return f"by the truth, the {kind} differ in more than these fractions" if failed else None
        if not self.bracketed or evidence.sculpting is None or not evidence.sculpting.decided:
            return f"nothing shows that the {kind} differ only in their fractions"
        if evidence.sculpted or evidence.score_drifts or not evidence.straight:
            return f"the score depends on {self.z} beyond what the fractions explain"
        if depending := [name for name, fate in self.fates(preparation).items() if fate != "left out"]:
            return f"the score may still follow {self.z} under the peak, through {', '.join(depending)}"
        return None if self.survey.witness.convincing else "no feature shows the signal by itself"

    def fates(self, preparation: Preparation) -> dict[str, str]:
        """What was done with each carrier."""
        fates = dict.fromkeys(self.carriers, "used as given")
        for name, (number, _) in self.carriers.items():
            if number not in preparation.decorrelated:
                continue
            if not preparation.tables[preparation.decorrelated.index(number)].any():
                fates[name] = "left out"
            elif name == self.names[number]:
                fates[name] = "decorrelated"
        return fates

    def refuse(self, doubt: str | None) -> None:
        if not doubt:
            return
        advice = (
            "Check the fractions, add events, or list features that tell signal from background without depending on "
            f"{self.z}."
        )
        if not self.bracketed and not self.independent:
            advice += (
                f" If you know that, within each class, the features do not depend on {self.z}, say so with "
                "data.independent=true."
            )
        raise SuiteError(f"{self.false_peak(doubt)} {advice} method.guard=false trains regardless.")

    def false_peak(self, doubt: str) -> str:
        harm = "a false peak or slope" if self.drift_like else "a false peak"
        return f"A cut on the score would sculpt {harm} into the background's {self.z}. {doubt}"

    def _unwitnessed_peak(self) -> bool:
        return self.ordered and not self.drift_like and not self.survey.witness.convincing

    def _drifting(self, what: str) -> str:
        return f"{what} depend{'s' * (', ' not in what)} on {self.z} within a class"

    def _unwitnessed(self, cause: str) -> str:
        if self.drift_like:
            return f"Fractions without a peak cannot be told from a drift of the background, and {cause}."
        evidence = f"{self.witness_sigmas} sigma in all, and {WITNESS_SIGMAS:g} are needed"
        return f"No feature shows the signal that the fractions claim ({evidence}), while {cause}."
