"""One run of the weak family: survey the training events, train all replicas, and only then score the rest."""

from functools import partial
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt, StrictBool, StrictInt

from suite.core.build import build, checked
from suite.core.data import derived_seed
from suite.core.errors import SettingError, SuiteError, suggest
from suite.core.runs.job import Findings, Job
from suite.weak.data.base import EventData, prepared
from suite.weak.evaluation.analysis import with_spectra
from suite.weak.evaluation.findings import Trained, evaluate
from suite.weak.evaluation.monitor import HeldOutMonitor
from suite.weak.guard.sidebands import sample_of
from suite.weak.guard.survey import Survey
from suite.weak.guard.verdict import Verdict
from suite.weak.methods.assembly import assemble
from suite.weak.methods.base import ReplicaMethod
from suite.weak.scorer import Scorer

ENCODER_OPTIONS = {"hidden": list[PositiveInt], "decorrelate": StrictBool, "ranks": StrictBool}
# The learning curves take no more held-out events than this.
MONITORED_EVENTS = 20_000


@with_spectra
def train_and_evaluate(job: Job) -> Findings:
    data = job.data
    assert isinstance(data, EventData)
    method, verdict = _guarded_method(job.config, data)
    findings = evaluate(job.config, data, _train(job, data, method), verdict)
    if (assigned := data.folds()) is not None:
        assert isinstance(findings.model, Scorer)
        keys, fold_of_key = assigned
        folds = []
        for fold in range(int(fold_of_key.max()) + 1):
            # A continued run must start each fold from the same weights.
            torch.manual_seed(derived_seed(job.config["seed"], fold, 0))
            part = data.training_on(fold_of_key != fold)
            method = _method(job.config, part, Survey(*part.trained()))
            folds.append(_train(job.stage(f"fold-{fold}"), part, method).method.scorer)
        findings.model = findings.model.with_folds(folds, keys, fold_of_key)
        findings.summary.append(
            ("Folds", f"{len(folds)}, so each training event is scored by networks that never saw it")
        )
    return findings


def new_module(config: dict[str, Any], data: EventData) -> ReplicaMethod:
    """For `suite.build`."""
    return _guarded_method(config, data)[0]


def _guarded_method(config: dict[str, Any], data: EventData) -> tuple[ReplicaMethod, Verdict]:
    survey = Survey(*data.trained())
    method, verdict = _method(config, data, survey), Verdict(survey, data.split, data.independent)
    if method.guard:
        verdict.refuse(verdict.doubt_before_training())
    return method, verdict


def _method(config: dict[str, Any], data: EventData, survey: Survey) -> ReplicaMethod:
    replicas = checked("replicas", config["replicas"], Annotated[StrictInt, Field(ge=1)])
    return assemble(partial(build, "method", config["method"]), data, survey, replicas, **_encoder_options(config))


def _train(job: Job, data: EventData, method: ReplicaMethod) -> Trained:
    split = data.split
    rows = sample_of(len(split.held_out.bins), MONITORED_EVENTS)
    watched = prepared(split.held_out.subset(rows), split.z_values()[1][rows], method.scorer.preparation)
    monitor = HeldOutMonitor(watched.to(job.device), method.classifier.to(job.device))
    if not (history := job.fit(method, data, [monitor])):
        raise SuiteError("The trainer's settings left no training step.")
    method.scorer.to(job.device)
    return Trained(method, history, monitor)


def _encoder_options(config: dict[str, Any]) -> dict[str, Any]:
    encoder = {"decorrelate": False, "ranks": False} | checked("encoder", config.get("encoder"), dict[str, Any])
    if unknown := sorted(encoder.keys() - ENCODER_OPTIONS.keys()):
        raise SettingError(f"The classifier has no option encoder.{unknown[0]}.{suggest(unknown[0], ENCODER_OPTIONS)}")
    return {name: checked(f"encoder.{name}", encoder.get(name), kind) for name, kind in ENCODER_OPTIONS.items()}
