"""Where `suite.predict` may write."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from suite.core.errors import SuiteError
from suite.core.files import atomic
from suite.core.runs.record import RESULT
from suite.core.saved_model import MODEL

RUN_FILES = (MODEL, RESULT, "config.yaml", "metrics.csv")


@contextmanager
def guarded_output(arguments: Namespace, inputs: Iterable[Path], run_files: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a scratch path, which becomes `arguments.out` once the block has succeeded.

    Enter it before the work, so that a refusal comes at once. The scratch path does not have the output's suffix.
    `run_files` name what a family's runs keep in their folder, besides `RUN_FILES`.
    """
    if arguments.out is None:
        raise SuiteError("Name the file to write, as in -o scores.csv.")
    out = arguments.out.expanduser()
    if out.exists():
        if not out.is_file():
            raise SuiteError(f"{out} is not an ordinary file. Name the file to write, as in -o scores.csv.")
        read = [*inputs, arguments.model_file, *(arguments.run / name for name in (*RUN_FILES, *run_files))]
        if any(path.exists() and out.samefile(path) for path in read):
            raise SuiteError(f"{out} is one of the inputs or the run's files, which stay. Give -o another name.")
    _refuse_existing(out, arguments.overwrite)
    with atomic(out) as scratch:
        yield scratch
        # Another command may have written it in the meantime.
        _refuse_existing(out, arguments.overwrite)


def _refuse_existing(out: Path, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise SuiteError(f"{out} exists. To replace it, add --overwrite.")
