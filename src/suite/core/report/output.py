"""Writing a report's folder."""

import re
import warnings
from collections.abc import Collection
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from suite.core.errors import SuiteError
from suite.core.files import write_text
from suite.core.plotting import save_figure
from suite.core.report.documents import html_text, latex_text, markdown_text
from suite.core.report.results_csv import write_results
from suite.core.report.section import Section
from suite.core.runs.record import Record

FIGURES = "figures"
# How each of a report's files begins, in every version.
OPENINGS = {
    "results.csv": b"format,run,status,",
    "report.md": b"# Results\n\n## Runs\n",
    "tables.tex": b"% Needs \\usepackage",
    "index.html": b"<title>Results</title>",
}


def refuse_other_files(folder: Path, inputs: Collection[Path]) -> None:
    """A report's names are common ones. An input is safe, since the new results.csv holds all of its runs."""
    for name, opening in OPENINGS.items():
        path = folder / name
        if path.is_file() and opening not in path.read_bytes()[:200] and not any(map(path.samefile, inputs)):
            raise SuiteError(f"{path} is no file of an earlier report, and would be lost. Give -o another folder.")


def write_report(records: list[Record], sections: list[Section], folder: Path) -> dict[str, Path]:
    """Returns the figures' PNG files by name."""
    write_results(records, folder / "results.csv")
    written: dict[str, Path] = {}
    images: list[list[Path]] = []
    for section in sections:
        images.append([])
        for wanted, figure in section.figures.items():
            name = free_name(wanted, written)
            written[name] = folder / FIGURES / f"{name}.png"
            _save(figure, written[name])
            images[-1].append(written[name])
    _remove_outdated_figures(folder, written)
    write_text(folder / "report.md", markdown_text(sections, images))
    write_text(folder / "tables.tex", latex_text(sections))
    write_text(folder / "index.html", html_text(sections, images))
    return written


def free_name(wanted: str, taken: Collection[str]) -> str:
    """A name that is safe in a path, a link and a W&B key."""
    stem = re.sub(r"[^a-z0-9_]+", "-", wanted.lower())[:80]
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _save(figure: Figure, png: Path) -> None:
    for axes in figure.axes:
        # Tick labels get their text only when they are asked for.
        axes.get_xticklabels(), axes.get_yticklabels()
    for text in figure.findobj(Text):
        # Dollar signs would start a formula. Only the labels of logarithmic axes mean that.
        if "$" in text.get_text() and not text.get_text().startswith(r"$\mathdefault"):
            text.set_parse_math(False)
    # Journals refuse the default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        save_figure(figure, png, dpi=200)
        # The layout is half of the drawing time, and is settled now.
        figure.set_layout_engine("none")
        save_figure(figure, png.with_suffix(".pdf"))


def _remove_outdated_figures(folder: Path, current: Collection[str]) -> None:
    """Only those that the previous report in this folder showed: any other file is the user's."""
    if not (previous := folder / "report.md").exists():
        return
    shown = re.findall(rf"^!\[([\w-]+)\]\({FIGURES}/\1\.png\)$", previous.read_text("utf-8", "replace"), re.MULTILINE)
    for name in set(shown) - set(current):
        for suffix in ("png", "pdf"):
            (folder / FIGURES / f"{name}.{suffix}").unlink(missing_ok=True)
