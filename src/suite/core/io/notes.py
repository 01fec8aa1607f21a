"""Saying what a reader left out."""

import sys
from functools import cache


@cache
def note(sentence: str) -> None:
    """Once, though a file may be read several times."""
    print(f"Note: {sentence}", file=sys.stderr)
