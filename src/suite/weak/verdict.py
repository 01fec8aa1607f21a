"""Whether a classifier may manufacture a peak, decided without truth, and said in plain words."""

from dataclasses import dataclass
from typing import Any

from suite.core.errors import SuiteError
from suite.weak.checks import NOTABLE_SCULPTING, SidebandSculpting
from suite.weak.data.base import Split
from suite.weak.preparation import Preparation
from suite.weak.survey import Survey
from suite.weak.witness import WITNESS_SIGMAS

CLEAR_SIGMAS = 3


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
        self.carriers = [self.names[number] for number in survey.carriers]

    def doubt_before_training(self) -> str | None:
        if self._unwitnessed_peak() and self.carriers:
            return f"{', '.join(self.carriers)} can give {self.z} away, so a network would learn {self.z} itself"
        return None

    def doubt_after_training(
        self, sculpting: SidebandSculpting | None, held_out: Estimate, seen: Estimate
    ) -> str | None:
        """The estimates are implied AUCs, of the held-out and of the training events."""
        if not self._unwitnessed_peak():
            return None
        if sculpting is not None and sculpting.found:
            return f"the score depends on {self.z} in the signal-poor bins, so the features give {self.z} away together"
        if not held_out.clearly_above(0.5) and seen.clearly_above(held_out.value, held_out.error):
            return "the networks tell the bins apart on the training events only, which they have memorised"
        return self.doubt_before_training()

    def refuse(self, doubt: str | None) -> None:
        if doubt:
            raise SuiteError(
                f"{self._false_peak(doubt)} Check the fractions, add events, or list features that tell signal from "
                f"background without depending on {self.z}. method.guard=false trains regardless."
            )

    def facts(self, preparation: Preparation, sculpting: SidebandSculpting | None, doubt: str | None) -> dict[str, Any]:
        witness = self.survey.witness
        return {
            "z_carriers": {self.names[number]: round(value, 3) for number, value in self.survey.carriers.items()},
            "decorrelated": [self.names[number] for number in preparation.decorrelated],
            "witness": {"feature": self.names[witness.feature], "sigmas": round(witness.sigmas, 1)},
            "false_peak_risk": doubt is not None,
            "sculpted": None if sculpting is None else sculpting.found,
        }

    def lines(
        self, preparation: Preparation, sculpting: SidebandSculpting | None, implied: Estimate | None, doubt: str | None
    ) -> list[tuple[str, str]]:
        witness = self.survey.witness
        evidence = f"the features follow the fractions at {witness.sigmas:.1f} sigma, "
        evidence += f"led by {self.names[witness.feature]}" if witness.convincing else "which shows no signal"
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

    def _false_peak(self, doubt: str) -> str:
        witness = self.survey.witness
        return (
            f"A cut on the score would sculpt a false peak into the background's {self.z}. No feature shows the signal "
            f"that the fractions claim ({witness.sigmas:.1f} sigma in all, and {WITNESS_SIGMAS:g} are needed), "
            f"while {doubt}."
        )

    def _carriers(self, preparation: Preparation) -> str:
        if not self.carriers:
            return f"no feature depends on {self.z} in the signal-poor bins"
        fates: dict[str, list[str]] = {}
        for number in self.survey.carriers:
            fate = "used as given"
            if number in preparation.decorrelated:
                fate = (
                    "decorrelated" if preparation.tables[preparation.decorrelated.index(number)].any() else "left out"
                )
            fates.setdefault(fate, []).append(self.names[number])
        return "; ".join(f"{', '.join(names)} ({fate})" for fate, names in fates.items())

    def _sculpting(self, sculpting: SidebandSculpting | None) -> str:
        if sculpting is None:
            return "not measured: the bins with almost no signal hold too few events, or one value of z"
        figures = f"{sculpting.bits.median():.3f} bits, against a limit of {sculpting.limit:.3f}"
        if sculpting.found:
            return f"SCULPTED: a cut on the score reshapes the background's {self.z} ({figures})"
        if sculpting.bits.median() > NOTABLE_SCULPTING:
            return f"undecided: the signal-poor bins hold too few events to tell it from noise ({figures})"
        return f"none seen in the signal-poor bins ({figures})"
