"""A table of plain text, in the four forms that a report writes."""

import html
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

TERMINAL_WIDTH = 110
LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After the \\ that ends a row, LaTeX would take these as its arguments.
    **{character: f"{{{character}}}" for character in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
}


class Strong(str):
    """A cell that is set in bold, where the format has it."""


@dataclass
class Table:
    name: str  # its file name, without a suffix
    title: str
    header: list[str]
    rows: Sequence[Sequence[str]]
    notes: list[str] = field(default_factory=list)

    def terminal(self) -> str:
        grid = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        grid.insert(1, ["-" * width for width in widths])
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
        return "\n".join([wrapped(self.title), *lines, *map(wrapped, self.notes)])

    def markdown(self) -> str:
        def line(row: Sequence[str]) -> str:
            cells = (f"**{escape_markdown(c)}**" if isinstance(c, Strong) else escape_markdown(c) for c in row)
            return f"| {' | '.join(cells)} |"

        grid = "\n".join([line(self.header), "|---" * len(self.header) + "|", *map(line, self.rows)])
        return "\n\n".join([f"**{escape_markdown(self.title)}**", grid, *map(escape_markdown, self.notes)]) + "\n"

    def latex(self) -> str:
        """Needs the booktabs and graphicx packages."""

        def line(row: Sequence[str]) -> str:
            cells = (rf"\textbf{{{escape_latex(c)}}}" if isinstance(c, Strong) else escape_latex(c) for c in row)
            return " & ".join(cells) + r" \\"

        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{escape_latex(self.title)}}}",
            # Shrinks only a table that is wider than the text.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * len(self.header)}}}",
            r"\toprule",
            line(self.header),
            r"\midrule",
            *map(line, self.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            *(rf"\par{{\footnotesize {escape_latex(note)}}}" for note in self.notes),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def html(self) -> str:
        def line(row: Sequence[str], tag: str) -> str:
            cells = (f"<b>{html.escape(c)}</b>" if isinstance(c, Strong) else html.escape(c) for c in row)
            return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

        lines = [
            f"<h3>{html.escape(self.title)}</h3>",
            f'<div class="scroll"><table><thead>{line(self.header, "th")}</thead><tbody>',
            *(line(row, "td") for row in self.rows),
            "</tbody></table></div>",
            *(f'<p class="note">{html.escape(note)}</p>' for note in self.notes),
        ]
        return "\n".join(lines)


def one_line(text: str) -> str:
    """Line breaks would end a row, and other control characters would command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def wrapped(text: str) -> str:
    return textwrap.fill(one_line(text), TERMINAL_WIDTH, break_long_words=False, break_on_hyphens=False)


def escape_markdown(text: str) -> str:
    # An underscore between letters starts no emphasis, so names such as ae_siamese stay readable.
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def escape_latex(text: str) -> str:
    return one_line(text).translate(str.maketrans(LATEX))
