"""Use a finished run's model on new data: `python -m suite.predict RUN_DIR INPUT [INPUT ...] -o OUT`."""

import argparse
import sys
from pathlib import Path

from suite.core.errors import exit_on_error, raise_on_signals
from suite.core.families import family_module


def main(argv: list[str] | None = None) -> None:
    words = sys.argv[1:] if argv is None else argv
    # Not every terminal has the letters of a user's file names.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    with exit_on_error():
        _predict(words)


def _parser(add_help: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m suite.predict",
        description=__doc__,
        epilog="Put RUN_DIR first. `RUN_DIR --help` adds the inputs and options of that model.",
        add_help=add_help,
        allow_abbrev=False,
    )
    parser.add_argument("run", type=Path, metavar="RUN_DIR", help="a finished run's folder, or its model")
    parser.add_argument("-o", "--out", type=Path, metavar="OUT", help="the file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    return parser


def _predict(words: list[str]) -> None:
    first, rest = _parser(add_help=all(word.startswith("-") for word in words)).parse_known_args(words)
    # Imported late, so that --help does not wait for PyTorch.
    from suite.core.runs.record import PENDING, RESULT
    from suite.core.saved_model import MODEL, load_model, model_file, several_runs

    # The shell turns a glob into several words.
    folders = (Path(word.removesuffix(MODEL)) for word in rest)
    if others := [folder for folder in folders if any((folder / name).exists() for name in (MODEL, RESULT, PENDING))]:
        raise several_runs([first.run, *others])
    model = load_model(file := model_file(first.run))
    family = family_module(type(model).__module__.removeprefix("suite.").partition(".")[0], "predict")
    parser = _parser(add_help=True)
    family.add_arguments(parser)
    arguments = parser.parse_intermixed_args(words)
    arguments.run, arguments.model_file = file.parent, file
    family.predict(model, arguments)


if __name__ == "__main__":
    # So that SIGTERM, too, removes a half-written file.
    raise_on_signals()
    main()
