"""The report's sections on the spectrum of z: a known peak's yields, and what cuts on the score do."""

from collections.abc import Sequence

from suite.core.report.grid import Strong, Table
from suite.core.report.groups import Group
from suite.core.report.section import Section
from suite.core.runs.record import Record
from suite.weak.evaluation.cut_table import CUT_HEADER, cut_cells
from suite.weak.evaluation.figures import spectrum_figure
from suite.weak.evaluation.peak_figures import peak_figures
from suite.weak.report.series import labels, rank

# More spectra than this side by side could not be read.
MOST_SPECTRA = 3
NOTE = (
    "Errors include the choice of shapes. S/sqrt(S+B) is expected under the peak, and marks the best cut without "
    "looking at any cut's fit. Seeds share their events, so their yields are not averaged."
)


def spectrum_sections(groups: Sequence[Group]) -> list[Section]:
    """The groups share their data."""
    groups = sorted((group for group in groups if group.finished), key=rank)
    named = dict(zip(labels(groups, ()), groups, strict=True))
    first = {label: group.finished[0] for label, group in named.items()}
    found = []
    if fitted := {label: record for label, record in first.items() if "cuts" in record.facts}:
        label, shown = next(iter(fitted.items()))
        text = f"The figures are those of {label}, at its first seed."
        table = _yields_table({label: named[label].finished for label in fitted})
        found.append(Section("Yields of the peak", text, [table], peak_figures(shown.curves, shown.facts)))
    spectra = [(label, record.curves["spectrum"]) for label, record in first.items() if "spectrum" in record.curves]
    if spectra:
        z = groups[0].fact("z", "z")
        figures = {
            f"cut_spectra_{start // MOST_SPECTRA + 1}": spectrum_figure(dict(spectra[start : start + MOST_SPECTRA]), z)
            for start in range(0, len(spectra), MOST_SPECTRA)
        }
        text = "Those of the first seed, without truth. Away from the signal, a flat pass rate means no sculpting."
        found.append(Section("The spectrum before and after cuts", text, [], figures, in_terminal=False))
    return found


def _yields_table(runs: dict[str, list[Record]]) -> Table:
    """Every cut of a method's first seed, and the best one of each further seed."""
    rows = []
    for label, records in runs.items():
        for record in records:
            for cut in (cut for cut in record.facts["cuts"] if cut["best"] or record is records[0]):
                cells = [label, str(record.settings["seed"]), *cut_cells(cut)]
                rows.append([Strong(cell) for cell in cells] if cut["best"] else cells)
    return Table(
        "peak_yields", "Fitted yields after cuts on out-of-fold scores", ["Method", "Seed", *CUT_HEADER], rows, [NOTE]
    )
