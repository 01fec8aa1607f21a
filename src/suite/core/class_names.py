"""The names under which saved models and settings store classes. A class keeps its first name wherever it moves."""

# Stored name -> where the class is today. A class that has never moved needs no entry.
MOVED: dict[str, str] = {}
_STORED = {today: stored for stored, today in MOVED.items()}


def current_name(stored: str) -> str:
    return _renamed(stored, MOVED)


def stored_name(current: str) -> str:
    return _renamed(current, _STORED)


def _renamed(name: str, table: dict[str, str]) -> str:
    """A config writes a dot before the class, and a saved model a colon."""
    module, _, inner = table.get(name.replace(":", "."), "").rpartition(".")
    return f"{module}{':' if ':' in name else '.'}{inner}" if module else name
