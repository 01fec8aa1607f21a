"""One run from config to `result.json`: find its folder, lock it, and skip, continue or start it."""

import csv
import os
import pkgutil
import time
import traceback
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import yaml
from filelock import FileLock, Timeout
from tqdm import tqdm

from suite.core import hardware
from suite.core.build import build, target_class
from suite.core.data import DataSet
from suite.core.errors import SettingError, SuiteError, explain
from suite.core.files import atomic, write_text
from suite.core.io.cache import job_uses
from suite.core.plotting import save_figure
from suite.core.runs import identity
from suite.core.runs.extensions import Extensions
from suite.core.runs.job import Findings, Job
from suite.core.runs.outcome import Outcome
from suite.core.runs.record import PENDING, RESULT, Record, read_record
from suite.core.runs.tracking import RUN_ID, Tracker
from suite.core.runs.training import CHECKPOINT, STAGE_CHECKPOINTS, Progress
from suite.core.saved_model import MODEL, save_model

LOCK = ".lock"
NO_MODEL = "without_model"
CURVES = "metrics.csv"
TRACEBACK = "traceback.txt"


def run(
    config: dict[str, Any],
    sweep_dir: Path | None = None,
    in_memory: Mapping[str, Any] | None = None,
    extensions: Extensions | None = None,
) -> Outcome:
    """`config` is resolved and plain. The jobs of one sweep share out the GPUs through `sweep_dir`."""
    with job_uses(config["cache_gb"] * 1e9):
        return _run(config, sweep_dir, in_memory or {}, extensions or Extensions())


def _run(
    config: dict[str, Any], sweep_dir: Path | None, in_memory: Mapping[str, Any], extensions: Extensions
) -> Outcome:
    settings = identity.settings_of(config)
    source = identity.revision_of(target_class("method", config["method"]))
    record = Record(identity.digest(settings), "unfinished", config, settings, "", source, identity.code_version())
    # A run's name needs its data. Until that is read, a failure has a folder named by the settings alone.
    unnamed = _folder(record, f"{record.run}-no-data")
    try:
        data = data_of(config, in_memory)
        record.fingerprint = data.fingerprint()
    except Exception as error:
        if sweep_dir is None and isinstance(error, SuiteError):
            raise
        return _fail(record, unnamed, error)
    with suppress(OSError):
        _remove(unnamed, PENDING, TRACEBACK)
        unnamed.rmdir()
    record.run = identity.digest([settings, record.fingerprint, source])
    folder = _folder(record, record.run)

    if skipped := _skip_if_finished(record, folder):
        return skipped
    with _lock(folder):
        if skipped := _skip_if_finished(record, folder):
            return skipped
        with hardware.free_slot(sweep_dir) as slot:
            options = config["trainer"]
            device = hardware.choose_device(options["accelerator"], options["devices"], slot)
            _tidy(folder, start_again=_overwrites(config))
            if (folder / RESULT).exists():
                tqdm.write(f"{folder} has lost its model, so it runs again.")
            try:
                return _execute(record, data, folder, device, extensions)
            except Exception as error:
                return _fail(record, folder, error)


def data_of(config: Mapping[str, Any], in_memory: Mapping[str, Any]) -> DataSet:
    """`in_memory` holds the data that comes from Python."""
    section, taken = dict(config["data"]), getattr(target_class("data", config["data"]), "memory_arguments", ())
    for name in in_memory:
        if name not in taken:
            others = f"it takes {' and '.join(f'{other}=' for other in taken)}" if taken else "it has its own data"
            raise SettingError(f"data={section['name']} takes no {name}=: {others}. Settings are strings: 'key=value'.")
        if section.pop(name, None) is not None:
            raise SettingError(f"Give either {name}= or data.{name}, and not both.")
    return build("data", section, seed=config["seed"], **in_memory)


def _folder(record: Record, suffix: str) -> Path:
    name = identity.folder_name(record.settings, str(record.config["label"]), suffix)
    return Path(record.config["paths"]["runs"]) / name


def _overwrites(config: dict[str, Any]) -> bool:
    """A requeued Slurm job has done its overwriting already, and must continue."""
    return config["overwrite"] and os.environ.get("SLURM_RESTART_COUNT", "0") == "0"


def _skip_if_finished(record: Record, folder: Path) -> Outcome | None:
    if _overwrites(record.config) or not (folder / RESULT).exists():
        return None
    try:
        earlier = read_record(folder / RESULT)
    except SuiteError as error:
        raise SuiteError(f"{error} To replace it, add overwrite=true.") from error
    if not (folder / MODEL).exists() and not earlier.facts.get(NO_MODEL):
        return None
    other = "" if earlier.code == record.code else f" by version {earlier.code} (this is {record.code})"
    return Outcome("skipped", str(folder), f"already finished{other}", earlier.summary)


def _lock(folder: Path) -> Any:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        tqdm.write(f"Another process is running {folder}; waiting for it.")
        return lock.acquire()


def _tidy(folder: Path, start_again: bool) -> None:
    """Remove what a killed or failed attempt left. Users keep files of their own here, so only ours are named."""
    _remove(folder, TRACEBACK, ".*.partial")
    if start_again:
        # The result first, so that a crash in the middle cannot leave it without its model.
        _remove(folder, RESULT, MODEL, CURVES, RUN_ID)
        _remove_checkpoints(folder)


def _remove_checkpoints(folder: Path) -> None:
    _remove(folder, CHECKPOINT, *STAGE_CHECKPOINTS)


def _remove(folder: Path, *patterns: str) -> None:
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        path.unlink()


def _execute(record: Record, data: DataSet, folder: Path, device: torch.device, extensions: Extensions) -> Outcome:
    started = time.perf_counter()
    config = record.config
    tracker: Tracker = build("logger", config["logger"])
    record.write(folder)
    write_text(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))

    hardware.keep_freed_memory()
    precision = hardware.choose_precision(config["trainer"]["precision"], device)
    progress = Progress(config["seed"], folder / CHECKPOINT, tracker)
    job = Job(config, data, device, {**config["trainer"], "precision": precision}, progress, extensions)
    succeeded = False
    tracker.start(record, folder)
    try:
        torch.manual_seed(config["seed"])
        findings: Findings = pkgutil.resolve_name(config["pipeline"])(job)
        figures = _write_artefacts(findings, progress.history, folder)
        result = replace(
            record,
            status="finished",
            metrics=findings.metrics,
            unavailable=findings.unavailable,
            replicas=findings.replicas,
            curves=findings.curves,
            facts=findings.facts | ({NO_MODEL: True} if findings.model is None else {}),
            summary=findings.summary,
            seconds=round(progress.earlier_seconds + time.perf_counter() - started, 2),
            hardware={**hardware.describe_hardware(device), "precision": precision},
            versions=hardware.library_versions(),
        )
        # Last, because its presence says that everything else is whole.
        result.write(folder)
        _remove_checkpoints(folder)
        tracker.log_result(result, figures)
        succeeded = True
    finally:
        tracker.finish(succeeded)
    timing = f"{result.seconds:.1f} s on {result.hardware['name']}, {precision}"
    return Outcome("finished", str(folder), findings.headline, [*findings.summary, ("Time", timing)])


def _write_artefacts(findings: Findings, history: list[dict[str, float]], folder: Path) -> dict[str, Path]:
    if findings.model is not None:
        save_model(findings.model, folder)
    if history:
        with (
            atomic(folder / CURVES) as scratch,
            scratch.open("w", newline="", encoding="utf-8") as file,
        ):
            writer = csv.DictWriter(file, dict.fromkeys(name for point in history for name in point))
            writer.writeheader()
            writer.writerows(history)
    for name, text in findings.files.items():
        write_text(folder / name, text)
    with warnings.catch_warnings():
        # A user's names may have letters that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, figure in (findings.figures | findings.private_figures).items():
            save_figure(figure, folder / f"{name}.png")
    return {name: folder / f"{name}.png" for name in findings.figures}


def _fail(record: Record, folder: Path, error: Exception) -> Outcome:
    # On a full disk these writes fail too, and the first error is the one to report.
    with suppress(OSError):
        write_text(folder / TRACEBACK, "".join(traceback.format_exception(error)))
        if not (folder / RESULT).exists():
            facts = {"invalid_setting": True} if isinstance(error, SettingError) else {}
            replace(record, status="failed", error=explain(error), facts=facts).write(folder)
    unexpected = "" if isinstance(error, SuiteError | OSError) else f"\nThe traceback is in {folder / TRACEBACK}"
    return Outcome("failed", str(folder), explain(error) + unexpected, error=error)
