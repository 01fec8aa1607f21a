"""The ways in which a run stops early."""

import difflib
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


class SuiteError(Exception):
    """A problem whose message tells the user the cause. It is shown without a traceback."""


class SettingError(SuiteError):
    """A value that no run could have. Reports list such a run as failed, and give it no cell."""


class Interrupted(SystemExit):
    """Ctrl-C or SIGTERM. Not an `Exception`, so that it ends a whole sweep and not only one job."""


def raise_on_signals() -> None:
    """Lightning would otherwise exit with status 0 on SIGTERM."""

    def again_soon(number: int) -> None:
        timer = threading.Timer(0.05, os.kill, (os.getpid(), number))
        timer.daemon = True
        timer.start()

    def interrupt(number: int, frame: FrameType | None) -> None:
        # A library that is being imported would swallow the exception, turn it into another, or abort.
        if any("frozen importlib" in caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame)):
            return again_soon(number)
        raise Interrupted(128 + number)

    def unraisable(lost: Any) -> None:
        """Python ignores an exception in a finaliser."""
        if isinstance(lost.exc_value, Interrupted):
            return again_soon(lost.exc_value.args[0] - 128)
        return sys.__unraisablehook__(lost)

    sys.unraisablehook = unraisable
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
