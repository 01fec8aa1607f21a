"""The guard's findings, as facts and in plain words. What could not be checked is never reported as fine."""

from dataclasses import dataclass
from typing import Any

from suite.weak.guard.evidence import Evidence
from suite.weak.guard.verdict import Verdict
from suite.weak.preparation import Preparation

HINT_SIGMAS = 2


@dataclass(frozen=True)
class Statements:
    verdict: Verdict
    evidence: Evidence
    preparation: Preparation
    doubt: str | None

    @property
    def sculpted(self) -> bool | None:
        """None where the signal-poor bins cannot say."""
        sculpting = self.evidence.sculpting
        checked = sculpting is not None and sculpting.decided and self.verdict.bracketed
        return self.evidence.sculpted or (False if checked else None)

    @property
    def against_implied_auc(self) -> str | None:
        return self.verdict.against_implied_auc(self.evidence, self.preparation)

    def facts(self) -> dict[str, Any]:
        verdict, tail = self.verdict, self.evidence.tail
        witnessed = verdict.ordered and not verdict.drift_like
        checked = witnessed or (verdict.ordered and verdict.truth is not None and verdict.truth.holds)
        return {
            "z_carriers": {name: round(value, 3) for name, (_, value) in verdict.carriers.items()},
            "decorrelated": [verdict.names[number] for number in self.preparation.decorrelated],
            "witness": {"feature": verdict.names[verdict.survey.witness.feature], "sigmas": verdict.witness_sigmas}
            if witnessed
            else None,
            "false_peak_risk": self.doubt is not None or (False if checked else None),
            "sculpted": self.sculpted,
            "tail": tail and {name: float(f"{value:.4g}") for name, value in vars(tail).items()},
        }

    def lines(self) -> list[tuple[str, str]]:
        verdict, implied, withheld = self.verdict, self.evidence.implied, self.against_implied_auc
        lines = [] if verdict.bracketed else [("Assumption", self._assumption())]
        if verdict.ordered:
            lines += [
                ("Carry z", self._carriers()),
                ("Signal witness", self._witness()),
                ("Sideband sculpting", self._sculpting()),
            ]
        shown = f"{min(implied.value, 1):.3f} ± {implied.error:.3f}, from the fractions alone"
        lines += [("Best scores", self._tail()), ("Implied AUC", f"not shown: {withheld}" if withheld else shown)]
        if implied.clearly_above(1):
            cause = f"the score has learnt {verdict.z}" if verdict.ordered else "their backgrounds differ"
            lines.append(("Warning", f"The {self._kind} differ too much: {cause}, or the fractions are too small."))
        elif not self.evidence.separates:
            lines.append(("Warning", self._nothing_clear()))
        return [*lines, ("Warning", verdict.false_peak(self.doubt))] if self.doubt else lines

    @property
    def _kind(self) -> str:
        return "bins" if self.verdict.ordered else "groups"

    def _nothing_clear(self) -> str:
        if self.evidence.tail and self.evidence.tail.sigmas >= HINT_SIGMAS:
            return "The best scores hint at a signal. A larger data.test_share would give more events to tell by."
        return "The held-out events do not show that the score has found any signal."

    def _assumption(self) -> str:
        verdict, truth = self.verdict, self.verdict.truth
        assumed = f"each class looks the same in all {self._kind}"
        if truth and (drifting := truth.drifting or ["the score"] * self.evidence.score_drifts):
            return f"that {assumed} is not met, as the truth shows for {', '.join(drifting)}"
        if truth and truth.holds:
            return "by the truth, within a class, the fractions explain no more than about 1% of a feature or the score"
        return f"that {assumed} is {'your statement, and ' * verdict.independent}not checked"

    def _carriers(self) -> str:
        verdict, sculpting = self.verdict, self.evidence.sculpting
        names: dict[str, list[str]] = {}
        for name, fate in verdict.fates(self.preparation).items():
            names.setdefault(fate, []).append(name)
        found = "; ".join(f"{', '.join(alike)} ({fate})" for fate, alike in names.items())
        if not verdict.bracketed:
            return f"{found}; others not checked" if found else "not checked: that needs signal-poor bins on both sides"
        if found:
            return found
        if sculpting is None or not sculpting.decided:
            return "not checked: the signal-poor bins hold too few events"
        return f"no feature depends on {verdict.z} in the signal-poor bins"

    def _witness(self) -> str:
        verdict = self.verdict
        if verdict.drift_like:
            return f"none is possible, since the fractions follow {verdict.z} as evenly as a drifting background would"
        witness = verdict.survey.witness
        meaning = f"led by {verdict.names[witness.feature]}" if witness.convincing else "which shows no signal"
        return f"the features follow the fractions at {verdict.witness_sigmas} sigma, {meaning}"

    def _sculpting(self) -> str:
        verdict, sculpting = self.verdict, self.evidence.sculpting
        ranges = " and ".join(f"{low:g} to {high:g}" for low, high in verdict.sidebands[:4])
        where = f"the signal-poor bins, {verdict.z} {ranges}{' and others' * (len(verdict.sidebands) > 4)}"
        if sculpting is None:
            return f"not measured: {where}, hold too few events, or one value of z"
        noise = f"noise alone gives {sculpting.noise:.3f}"
        figures = f"{sculpting.bits.median():.3f} bits, against a limit of {sculpting.limit:.3f}; {noise}"
        if sculpting.found:
            return f"SCULPTED: a cut on the score reshapes the background in {where} ({figures})"
        if not verdict.bracketed:
            return f"not checked: {where}, lie at one end or on a slope, and say nothing of the rest"
        if not sculpting.decided:
            return f"undecided: {where}, hold too few events to tell it from noise ({figures})"
        return f"none seen in {where} ({figures})"

    def _tail(self) -> str:
        if (tail := self.evidence.tail) is None:
            return "not tested: the held-out events are too few, or all alike in score or in fraction"
        return (
            f"in the top {100 * tail.share:.2g}% held out, the richer {self._kind} have {tail.observed:,.0f} events "
            f"and the poorer ones predict {tail.expected:,.0f}: {tail.sigmas:.1f} sigma"
        )
