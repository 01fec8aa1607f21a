"""`suite.predict` for a verifier: score a table of pairs or two images, or embed a folder."""

import csv
import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TextIO

import torch

from suite.core.cli.output_file import guarded_output
from suite.core.errors import SuiteError
from suite.core.io.spreadsheets import as_text
from suite.core.runs.record import RESULT, read_record
from suite.verification.io.listing import counted, is_image, list_images
from suite.verification.verifier import Comparison, Verifier

COLUMNS = ("first", "second", "distance", "probability", "same", "outside")
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".tsv", ".json", ".parquet", ".npy", ".npz", ".h5", ".gz")
OUTSIDE = "blank or unlike the training images"
RUN_TABLES = ("test_pairs.csv", "val_pairs.csv", "cross_validation.csv")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a table `first,second`, two images, or a folder to embed"
    )
    add("--root", type=Path, metavar="DIR", help="the folder that the table's paths start from")
    add("--positive-share", type=float, metavar="SHARE", help="the share of your pairs that truly match, as in 0.01")
    add("--false-accept-rate", type=float, metavar="RATE", help="set the threshold to this rate, as in 0.01")
    add("--against", choices=["ordinary", "hard"], default="ordinary", help="the negatives that set the threshold")
    add("--device", choices=["cpu", "cuda"], default="cpu", help="where the images are embedded (default: cpu)")


def predict(model: Verifier, arguments: Namespace) -> None:
    inputs = [path.expanduser() for path in arguments.inputs]
    if arguments.out and arguments.out.suffix.lower() in OTHER_FORMATS and arguments.out not in arguments.inputs:
        raise SuiteError(f"A verifier writes CSV, not {arguments.out.suffix}. Give -o a name such as scores.csv.")
    if arguments.device == "cuda":
        from suite.core.hardware import choose_device

        if not torch.cuda.is_available():
            raise SuiteError("--device cuda: PyTorch sees no GPU.")
        model.to(choose_device("cuda", 1))
    if len(inputs) == 2:
        _score(model, arguments, [(str(inputs[0]), str(inputs[1]))], [(inputs[0], inputs[1])], [])
    elif len(inputs) == 1 and inputs[0].is_dir():
        _embed_folder(model, arguments, inputs[0])
    elif len(inputs) == 1 and not (inputs[0].is_file() and is_image(inputs[0])):
        _score_table(model, arguments, inputs[0])
    else:
        raise SuiteError("Give one table of pairs, two images, or one folder.")


def _score_table(model: Verifier, arguments: Namespace, path: Path) -> None:
    # Imported late, because two images need no table library.
    from suite.verification.io.comparisons import read_pair_table

    roots = [arguments.root.expanduser()] if arguments.root else [path.parent, Path(), *_training_root(arguments.run)]
    table = read_pair_table(path, roots, labeled=False, root_option="--root")
    _say(f"The table's paths start from {table.root}")
    paths = {name: table.root / name for pair in table.files for name in pair}
    _score(model, arguments, table.written, [(paths[first], paths[second]) for first, second in table.files], [path])


def _score(
    model: Verifier,
    arguments: Namespace,
    written: Sequence[tuple[str, str]],
    pairs: Sequence[tuple[Path, Path]],
    tables: list[Path],
) -> None:
    options = (arguments.positive_share, arguments.false_accept_rate, arguments.against)
    threshold = model.threshold_for(*options)
    first, second = zip(*pairs, strict=True)
    output = nullcontext() if arguments.out is None else _output(arguments, {*tables, *first, *second})
    with output as scratch:
        comparison = model.compare(first, second, *options)
        _write(scratch, COLUMNS, _rows(written, comparison))
    if outside := int(comparison.outside.sum()):
        _say(f"{outside:,} of {len(pairs):,} pairs hold an image that is {OUTSIDE}, and count as not the same.")
    if model.subject is None:
        _say("This model tells blank images, but not those of another subject; a run with overwrite=true adds that.")
    accepted = f"{int(comparison.same.sum()):,} of {len(pairs):,} pairs are the same at threshold {threshold:.4g}."
    if not model.calibrations:
        _say(f"{accepted} This model was saved without probabilities; repeating its run with overwrite=true adds them.")
        return
    share = model.calibration(arguments.positive_share, arguments.against).positive_share
    hint = "; --positive-share takes another share" if arguments.positive_share is None else ""
    _say(f"{accepted} The probabilities assume that {100 * share:.3g}% of such pairs match{hint}.")


def _rows(written: Sequence[tuple[str, str]], comparison: Comparison) -> Iterable[list[object]]:
    columns = (field.tolist() for field in (*comparison, comparison.outside))
    for names, distance, probability, same, outside in zip(written, *columns, strict=True):
        shown = "" if math.isnan(probability) else f"{probability:.6g}"
        yield [*map(as_text, names), f"{distance:.8g}", shown, int(same), int(outside)]


def _embed_folder(model: Verifier, arguments: Namespace, folder: Path) -> None:
    listing = list_images(folder)
    if listing.others:
        _say(f"Other files, passed over: {counted(listing.others)}")
    if not (names := listing.images):
        raise SuiteError(f"Found no images in {folder}.")
    paths = [folder / name for name in names]
    threshold = model.threshold_for(arguments.positive_share, arguments.false_accept_rate, arguments.against)
    with _output(arguments, paths) as scratch:
        embeddings, outside = model.examine(paths)
        rows = (
            [as_text(name), *(f"{value:.8g}" for value in row.tolist())]
            for name, row in zip(names, embeddings.numpy(), strict=True)
        )
        _write(scratch, ["image", *(f"e{index}" for index in range(embeddings.shape[1]))], rows)
    if outside.any():
        strange = [name for name, flag in zip(names, outside.tolist(), strict=True) if flag]
        _say(f"Images that are {OUTSIDE}, whose distances mean nothing: {counted(strange)}")
    _say(f"Embedded {len(names):,} images. Two are the same within a Euclidean distance of {threshold:.4g}.")


def _output(arguments: Namespace, inputs: Iterable[Path]) -> AbstractContextManager[Path]:
    return guarded_output(arguments, inputs, RUN_TABLES)


def _write(path: Path | None, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With no `path`, to the terminal."""
    file: TextIO
    with path.open("w", newline="", encoding="utf-8", errors="replace") if path else nullcontext(sys.stdout) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def _training_root(run: Path) -> list[Path]:
    """The run's own test pairs are named from there."""
    result = run.expanduser() / RESULT
    root = read_record(result).config["data"].get("root") if result.exists() else None
    return [Path(root).expanduser()] if root else []


def _say(text: str) -> None:
    print(text, file=sys.stderr)
