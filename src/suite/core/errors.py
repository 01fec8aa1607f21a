"""The ways in which a run stops early."""

import difflib
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType


class SuiteError(Exception):
    """A problem whose message tells the user the cause. It is shown without a traceback."""


class SettingError(SuiteError):
    """A value that no run could have. Reports list such a run as failed, and give it no cell."""


class Interrupted(SystemExit):
    """Ctrl-C or SIGTERM. Not an `Exception`, so that it ends a whole sweep and not only one job."""


def raise_on_signals() -> None:
    """Lightning would otherwise exit with status 0 on SIGTERM."""

    def interrupt(number: int, _: FrameType | None) -> None:
        raise Interrupted(128 + number)

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)


def explain(error: BaseException) -> str:
    return str(error) if isinstance(error, SuiteError) else f"{type(error).__name__}: {error}"


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the command with the cause of an expected error, and no traceback."""
    try:
        yield
    except (SuiteError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error about a mistyped `word`, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
