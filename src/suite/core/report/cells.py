"""A value as one CSV cell: JSON, except that ordinary words go without their quotes.

Text that a spreadsheet would run as a formula, or turn into a number or a date, keeps its quotes and so stays text.
"""

import json
import math
import re
from typing import Any

CONSTANTS = {"true": True, "false": False, "null": None}
NUMBER_LIKE = re.compile(r"\d[\d\s.,:/%eE+-]*")


def encode(value: Any) -> str:
    if isinstance(value, str) and _is_ordinary(value):
        return value
    # A spreadsheet that splits at semicolons would start a cell, and perhaps a formula, after one.
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).replace(";", r"\u003b")


def decode(cell: str) -> Any:
    """Raises ValueError for what `encode` cannot have written, such as a decimal comma."""
    if _is_ordinary(cell):
        return cell
    # Spreadsheets write TRUE and FALSE.
    return CONSTANTS[cell.lower()] if cell.lower() in CONSTANTS else json.loads(cell)


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _is_ordinary(text: str) -> bool:
    plain = text[:1].isalnum() and text.isprintable() and not text.endswith(" ")
    return plain and ";" not in text and text.lower() not in CONSTANTS and not NUMBER_LIKE.fullmatch(text)
