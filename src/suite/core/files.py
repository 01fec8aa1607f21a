"""Writing files so that a crash or a full disk never leaves half of one, and naming and versioning them."""

import errno
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from suite.core.errors import SuiteError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which replaces it once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except Exception as error:
        if code := _lack_of_space(error):
            raise OSError(code, f"{os.strerror(code)}. Free some, and repeat the command", str(path)) from error
        raise
    finally:
        scratch.unlink(missing_ok=True)


def _lack_of_space(error: BaseException | None) -> int | None:
    """PyTorch and HDF5 fail once more as they close the file, and that second error says nothing."""
    while error is not None and getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
        error = error.__context__
    return getattr(error, "errno", None)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")


def require_format(found: object, known: int, path: Path) -> None:
    if found != known:
        raise SuiteError(f"{path} has format {found}, and this version reads format {known}: upgrade the suite.")


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
