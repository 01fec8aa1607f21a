"""Whether a classifier may manufacture a peak, decided without truth, and said in plain words."""

import math
from dataclasses import dataclass
from typing import Any

from suite.core.errors import SuiteError
from suite.weak.data.base import Split
from suite.weak.guard.checks import NOTABLE_SCULPTING, SidebandSculpting
from suite.weak.guard.sidebands import poor_ranges
from suite.weak.guard.survey import Survey
from suite.weak.guard.witness import WITNESS_SIGMAS
from suite.weak.preparation import Preparation

CLEAR_SIGMAS = 3
# Wrong fractions or a little sculpting can lift an implied AUC above 1. This needs fractions three times too small.
ABSURD_AUC = 2


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    def clearly_above(self, other: float, other_error: float = 0) -> bool:
        return self.value - other > CLEAR_SIGMAS * (self.error**2 + other_error**2) ** 0.5


class Verdict:
    def __init__(self, survey: Survey, split: Split) -> None:
        self.survey = survey
        self.names = split.feature_names
        self.z = split.z_name
        self.sidebands = poor_ranges(split.training, split.edges)
        gaps = {f"{self.names[number]} being missing": (number, value) for number, value in survey.gap_carriers.items()}
        # Name -> the feature, and its dependence on z.
        self.carriers = {self.names[number]: (number, value) for number, value in survey.carriers.items()} | gaps

    def doubt_before_training(self) -> str | None:
        if self._unwitnessed_peak() and self.carriers:
            return self._unwitnessed(
                f"{', '.join(self.carriers)} can give {self.z} away, and a network would learn that"
            )
        return None

    def doubt_after_training(
        self, sculpting: SidebandSculpting | None, held_out: Estimate, seen: Estimate
    ) -> str | None:
        """The estimates are implied AUCs, of the held-out and of the training events."""
        sculpted = sculpting is not None and sculpting.found
        if sculpted and not self.survey.witness.convincing:
            together = "" if self.carriers else " together"
            return self._unwitnessed(
                f"the score sculpts the signal-poor bins: the features give {self.z} away{together}"
            )
        # Signal-poor bins at one end may be too narrow to show a drift that the score follows over the whole range.
        one_sided = not self.survey.peaked or len(self.sidebands) < 2
        absurd = (sculpted or self.carriers) and held_out.clearly_above(ABSURD_AUC)
        if absurd or (one_sided and held_out.clearly_above(1)):
            return (
                "The score tells the bins apart better than their signal allows, with an implied AUC of "
                f"{held_out.value:.2f}: it has learnt {self.z} itself, or the fractions are too small."
            )
        if one_sided and self._unwitnessed_peak() and held_out.clearly_above(0.5):
            return self._unwitnessed(f"the score tells the bins apart all the same, as a drift along {self.z} lets it")
        memorised = not held_out.clearly_above(0.5) and seen.clearly_above(held_out.value, held_out.error)
        if memorised and self._unwitnessed_peak():
            return self._unwitnessed("the networks tell the bins apart only on the events that they have memorised")
        return self.doubt_before_training()

    def refuse(self, doubt: str | None) -> None:
        if doubt:
            suspects = (
                f" Try leaving out {', '.join(self.carriers)}." if self.carriers and not self.survey.peaked else ""
            )
            raise SuiteError(
                f"{self._false_peak(doubt)}{suspects} Check the fractions, add events, or list features that tell "
                f"signal from background without depending on {self.z}. method.guard=false trains regardless."
            )

    def facts(self, preparation: Preparation, sculpting: SidebandSculpting | None, doubt: str | None) -> dict[str, Any]:
        witness = self.survey.witness
        return {
            "z_carriers": {name: round(value, 3) for name, (_, value) in self.carriers.items()},
            "decorrelated": [self.names[number] for number in preparation.decorrelated],
            "witness": {"feature": self.names[witness.feature], "sigmas": self._sigmas()},
            "false_peak_risk": doubt is not None,
            "sculpted": None if sculpting is None else sculpting.found,
        }

    def lines(
        self, preparation: Preparation, sculpting: SidebandSculpting | None, implied: Estimate | None, doubt: str | None
    ) -> list[tuple[str, str]]:
        witness = self.survey.witness
        evidence = f"the features follow the fractions at {self._sigmas()} sigma, "
        evidence += f"led by {self.names[witness.feature]}" if witness.convincing else "which shows no signal"
        if not (self.survey.peaked or witness.convincing):
            evidence = f"none is possible, since the fractions follow {self.z} as evenly as a drifting background would"
        lines = [
            ("Carry z", self._carriers(preparation)),
            ("Signal witness", evidence),
            ("Sideband sculpting", self._sculpting(sculpting)),
        ]
        if implied is not None:
            lines.append(("Implied AUC", f"{implied.value:.3f} ± {implied.error:.3f}, from the fractions alone"))
            if implied.clearly_above(1):
                lines.append(
                    ("Warning", f"No AUC exceeds 1: the score has learnt {self.z}, or the fractions are too small.")
                )
            elif not implied.clearly_above(0.5):
                lines.append(("Warning", "The held-out events do not show that the score has found any signal."))
        return [*lines, ("Warning", self._false_peak(doubt))] if doubt else lines

    def _unwitnessed_peak(self) -> bool:
        return self.survey.peaked and not self.survey.witness.convincing

    def _sigmas(self) -> float:
        """Rounded down, so that too little never reads as enough."""
        return math.floor(10 * self.survey.witness.sigmas) / 10

    def _unwitnessed(self, cause: str) -> str:
        if not self.survey.peaked:
            return f"Fractions without a peak cannot be told from a drift of the background, and {cause}."
        evidence = f"{self._sigmas()} sigma in all, and {WITNESS_SIGMAS:g} are needed"
        return f"No feature shows the signal that the fractions claim ({evidence}), while {cause}."

    def _false_peak(self, doubt: str) -> str:
        return f"A cut on the score would sculpt a false peak into the background's {self.z}. {doubt}"

    def _carriers(self, preparation: Preparation) -> str:
        if not self.carriers:
            return f"no feature depends on {self.z} in the signal-poor bins"
        fates: dict[str, list[str]] = {}
        for name, (number, _) in self.carriers.items():
            fate = "used as given"
            if number in preparation.decorrelated:
                fate = (
                    "decorrelated" if preparation.tables[preparation.decorrelated.index(number)].any() else "left out"
                )
            if fate == "decorrelated" and name != self.names[number]:
                fate = "used as given"
            fates.setdefault(fate, []).append(name)
        return "; ".join(f"{', '.join(names)} ({fate})" for fate, names in fates.items())

    def _sculpting(self, sculpting: SidebandSculpting | None) -> str:
        where = f"{self.z} " + " and ".join(f"{low:g} to {high:g}" for low, high in self.sidebands)
        if sculpting is None:
            return f"not measured: the signal-poor bins, {where}, hold too few events, or one value of z"
        figures = f"{sculpting.bits.median():.3f} bits, against a limit of {sculpting.limit:.3f}"
        if sculpting.found:
            return f"SCULPTED: a cut on the score reshapes the background in the signal-poor bins, {where} ({figures})"
        if sculpting.bits.median() > NOTABLE_SCULPTING:
            return f"undecided: the signal-poor bins, {where}, hold too few events to tell it from noise ({figures})"
        return f"none seen in the signal-poor bins, {where} ({figures})"
