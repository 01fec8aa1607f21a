"""`python -m suite.predict` for events: one row of scores for each row of the inputs, in chunks."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import torch

from suite.core.cli.output_file import guarded_output
from suite.core.errors import SuiteError
from suite.core.hardware import choose_device, keep_freed_memory
from suite.core.io.tables import require_columns
from suite.weak.io.base import Source
from suite.weak.io.ids import copied, id_types
from suite.weak.io.sources import chunks_of, open_sources
from suite.weak.io.writers import writer_for
from suite.weak.networks import Classifier
from suite.weak.scorer import Computed, Scorer

# Of a file with several chunks, every so many events show its units.
UNITS_STRIDE = 101


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Score events to .csv, .parquet or .root, or with no INPUT export the model to .onnx."
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help="a file, folder or glob, perhaps followed by :TREE")
    parser.add_argument("--tree", help="the tree or group to read, where a file holds several")
    parser.add_argument("--id", action="append", default=[], metavar="COLUMNS", help="columns to copy, as in run,event")
    parser.add_argument("--distinct", action="store_true", help="leave out events that repeat an earlier one")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")


def predict(model: Scorer | Classifier, arguments: Namespace) -> None:
    scorer = model if isinstance(model, Scorer) else Scorer.around(model)
    if arguments.out is not None and arguments.out.suffix.lower() == ".onnx":
        _export(scorer, arguments)
        return
    if not arguments.inputs:
        raise SuiteError(f"Name the events to score. They need the columns {', '.join(scorer.columns)}.")
    ids = list(dict.fromkeys(name.strip() for names in arguments.id for name in names.split(",")))
    sources = open_sources(arguments.inputs, arguments.tree, [*scorer.columns, *ids])
    for source in sources:
        require_columns([*scorer.columns, *ids], source.columns, source)
    keep_freed_memory()
    scorer.to(choose_device(arguments.device, 1))
    counts: Counter[str] = Counter()
    with guarded_output(arguments, [source.path for source in sources]) as scratch:
        write = writer_for(arguments.out)
        schema = _schema(scorer, sources, ids, typed=arguments.out.suffix.lower() != ".csv")
        scored = _scored(scorer, sources, [schema.field(name) for name in ids], arguments.distinct, counts)
        write(scratch, schema, scored)
    print(f"Scored {counts['rows']:,} events into {arguments.out}.")
    if arguments.distinct:
        print(f"Left out {counts['repeats']:,} repeats.")
    if scorer.folds:
        print(f"{counts['training']:,} were training events, and were scored by folds that never saw them.")
    if counts["outside"]:
        print(f"{counts['outside']:,} lie far outside the training range, and have outside=1: distrust their scores.")
    if counts["unknown"]:
        print(f"{counts['unknown']:,} rows have a category that no training event had, and have outside=1.")


def _export(scorer: Scorer, arguments: Namespace) -> None:
    if arguments.inputs:
        raise SuiteError("An .onnx file holds the model and no scores, so give no INPUT.")
    try:
        from suite.weak.onnx_export import onnx_model
    except ImportError as error:
        raise SuiteError(f"The export needs the onnx extra: pip install 'weak-label-suite[onnx]' ({error}).") from error
    exported = onnx_model(scorer)
    with guarded_output(arguments, []) as scratch:
        scratch.write_bytes(exported.SerializeToString())
    print(f"Wrote {arguments.out}. Its input 'events' has the columns {exported.metadata_props[0].value}.")


def _scored(
    scorer: Scorer, sources: list[Source], ids: list[pa.Field], distinct: bool, counts: Counter[str]
) -> Iterator[pa.Table]:
    seen: set[int] = set()
    names = [field.name for field in ids]
    for source in sources:
        doubt = None
        for chunk in chunks_of(source, [*scorer.columns, *names], text=[*names, *scorer.categories]):
            events = scorer.computed(chunk)
            if doubt is None and (doubt := _doubt_of_units(scorer, source, events)):
                print(f"{source}: {doubt} All its events have outside=1.")
            scores = scorer.predict(events, other_units=bool(doubt))
            counts.update(unknown=0 if events.unknown is None else int(events.unknown.sum()))
            if distinct:
                first = _first_met(events.keys(), seen)
                counts.update(repeats=int((~first).sum()))
                chunk, scores = chunk.where(first), scores[first]
            counts.update(rows=len(scores), outside=int(scores["outside"].sum()))
            counts.update(training=int((scores["fold"] >= 0).sum()) if scorer.folds else 0)
            copies = {field.name: copied(chunk, field) for field in ids}
            yield pa.table(copies | {name: pa.array(scores[name]) for name in scores})


def _doubt_of_units(scorer: Scorer, source: Source, first: Computed) -> str:
    """All events must confirm it, since the first ones of a sorted file are unlike the rest."""
    if not (doubt := scorer.doubt_of_units(scorer.measured(first))):
        return ""
    chunks = chunks_of(source, scorer.columns, scorer.categories)
    sample = [scorer.measured(scorer.computed(chunk), UNITS_STRIDE) for chunk in chunks]
    return scorer.doubt_of_units(torch.cat(sample, dim=1)) if len(sample) > 1 else doubt


def _first_met(keys: np.ndarray, seen: set[int]) -> np.ndarray:
    first = np.zeros(len(keys), bool)
    for row, key in enumerate(keys.tolist()):
        first[row] = key not in seen
        seen.add(key)
    return first


def _schema(scorer: Scorer, sources: list[Source], ids: list[str], typed: bool) -> pa.Schema:
    own = pa.Schema.from_pandas(scorer.predict(torch.zeros(1, len(scorer.columns))), preserve_index=False)
    if taken := [name for name in ids if name in own.names]:
        raise SuiteError(f"--id {taken[0]}: the output has a column of that name already.")
    # A CSV file has no types, so each cell can stay as it is.
    types = id_types(sources, ids) if typed else dict.fromkeys(ids, pa.null())
    return pa.schema([*types.items(), *own])
