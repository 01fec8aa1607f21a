"""What a family contributes to a report."""

from dataclasses import dataclass, field

from matplotlib.figure import Figure

from suite.core.report.grid import Table


@dataclass
class Section:
    """All text is plain: each output format escapes it, the text inside figures included."""

    title: str
    text: str = ""
    tables: list[Table] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)  # file name without a suffix -> figure
    in_terminal: bool = True  # False leaves the section to the files, so that the printed report stays short
