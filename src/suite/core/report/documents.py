"""A whole report as text. `images` holds, for each section, its figures' PNG files."""

import base64
import html
from dataclasses import replace
from pathlib import Path

from suite.core.report.grid import escape_markdown, one_line, wrapped
from suite.core.report.section import Section

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
nav a { margin-right: 1rem; color: #0072b2; display: inline-block; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d0d7de; }
h3 { font-size: 1rem; margin: 1.6rem 0 0.4rem; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; border-block: 2px solid #1c2128; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.8rem; text-align: left; white-space: nowrap; }
th { border-bottom: 1px solid #1c2128; }
tbody tr:nth-child(even) { background: #f3f5f7; }
.note { color: #57606a; font-size: 0.85rem; margin: 0.3rem 0; }
img { display: block; max-width: 100%; max-height: 90vh; margin: 1.2rem 0; }
"""


def terminal_text(sections: list[Section]) -> str:
    blocks = []
    for section in sections:
        if section.in_terminal:
            blocks.append(f"== {one_line(section.title)} ==\n{wrapped(section.text)}".strip())
            blocks += [table.terminal() for table in section.tables]
    return "\n\n".join(blocks)


def markdown_text(sections: list[Section], images: list[list[Path]]) -> str:
    blocks = ["# Results"]
    for section, paths in zip(sections, images, strict=True):
        blocks += [f"## {escape_markdown(section.title)}", escape_markdown(section.text)]
        blocks += [f"![{path.stem}]({path.parent.name}/{path.name})" for path in paths]
        blocks += [table.markdown().strip() for table in section.tables]
    return "\n\n".join(filter(None, blocks)) + "\n"


def latex_text(sections: list[Section]) -> str:
    blocks = ["% Needs \\usepackage{booktabs,graphicx}.\n"]
    for section in sections:
        # A table is pasted into a paper alone, so it takes its section's explanation along.
        explanation = [section.text] if section.text else []
        blocks += [replace(table, notes=explanation + table.notes).latex() for table in section.tables]
    return "\n".join(blocks)


def html_text(sections: list[Section], images: list[list[Path]]) -> str:
    links = (f'<a href="#s{number}">{html.escape(section.title)}</a>' for number, section in enumerate(sections))
    lines = [
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Results</title><style>{STYLE}</style></head><body>",
        f"<h1>Results</h1><nav>{' '.join(links)}</nav>",
    ]
    for number, (section, paths) in enumerate(zip(sections, images, strict=True)):
        lines.append(f'<h2 id="s{number}">{html.escape(section.title)}</h2><p>{html.escape(section.text)}</p>')
        for path in paths:
            content = base64.b64encode(path.read_bytes()).decode()
            lines.append(f'<img alt="{html.escape(path.stem)}" src="data:image/png;base64,{content}">')
        lines += [table.html() for table in section.tables]
    return "\n".join([*lines, "</body></html>\n"])
