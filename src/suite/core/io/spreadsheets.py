"""How a user's text goes into a CSV file."""

import re

# A spreadsheet that splits at semicolons or tabs would start a cell, and perhaps a formula, after one.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])")


def as_text(cell: str) -> str:
    """A user's text for a CSV cell. An apostrophe goes before whatever a spreadsheet would run as a formula."""
    return FORMULA_START.sub(r"\1'", cell)
