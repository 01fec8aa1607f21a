"""One run of the weak family: survey the training events, train all replicas, and only then score the rest."""

from functools import partial
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt, StrictBool, StrictInt
from torch import Tensor

from suite.core.build import build, checked
from suite.core.data import derived_seed
from suite.core.errors import SettingError, SuiteError, suggest
from suite.core.runs.job import Findings, Job
from suite.weak.data.base import EventData
from suite.weak.data.events import BinnedEvents, LabeledEvents
from suite.weak.evaluation.findings import ACCURACY_CURVE, IMPLIED_AUC_CURVE, Trained, evaluate
from suite.weak.guard.checks import implied_auc
from suite.weak.guard.sidebands import sample_of
from suite.weak.guard.survey import Survey, prepared
from suite.weak.guard.verdict import Verdict
from suite.weak.methods.base import ReplicaMethod
from suite.weak.methods.feed import Feed
from suite.weak.metrics import accuracy
from suite.weak.networks import Classifier
from suite.weak.scorer import Scorer

ENCODER_OPTIONS = {"hidden": list[PositiveInt], "decorrelate": StrictBool}
# The learning curves take no more held-out events than this.
MONITORED_EVENTS = 20_000


def train_and_evaluate(job: Job) -> Findings:
    data = job.data
    assert isinstance(data, EventData)
    z = data.split.z_values()[0]
    survey = Survey(data.split.training, z)
    verdict = Verdict(survey, data.split)
    findings = evaluate(job.config, data, _train(job, data, data.split.training, survey, verdict), verdict)
    if (assigned := data.folds()) is not None:
        assert isinstance(findings.model, Scorer)
        keys, fold_of_key = assigned
        folds = []
        for fold in range(int(fold_of_key.max()) + 1):
            # A continued run must start each fold from the same weights.
            torch.manual_seed(derived_seed(job.config["seed"], fold, 0))
            events = data.split.training.subset(rows := fold_of_key != fold)
            folds.append(_train(job.stage(f"fold-{fold}"), data, events, Survey(events, z[rows])).scorer)
        findings.model = findings.model.with_folds(folds, keys, fold_of_key)
        findings.summary.append(
            ("Folds", f"{len(folds)}, so each training event is scored by networks that never saw it")
        )
    return findings


def new_classifier(config: dict[str, Any], input_names: list[str], inputs: Tensor) -> Classifier:
    replicas = checked("replicas", config["replicas"], Annotated[StrictInt, Field(ge=1)])
    classifier = Classifier(input_names, _encoder_options(config)["hidden"], replicas)
    classifier.fit_scaling(inputs)
    return classifier


def _train(job: Job, data: EventData, events: BinnedEvents, survey: Survey, verdict: Verdict | None = None) -> Trained:
    split = data.split
    preparation = survey.preparation(_encoder_options(job.config)["decorrelate"], split.missing, split.edges[[0, -1]])
    events = prepared(events, survey.z, preparation)
    rows = sample_of(len(split.held_out.bins), MONITORED_EVENTS)
    watched = prepared(split.held_out.subset(rows), split.z_values()[1][rows], preparation).to(job.device)
    input_names = split.feature_names + [f"{split.feature_names[number]} is missing" for number in preparation.marked]
    method: ReplicaMethod = build(
        "method",
        job.config["method"],
        classifier=new_classifier(job.config, input_names, events.features),
        events=events.without_labels(),
        bin_centres=(split.edges[1:] + split.edges[:-1]) / 2,
        z_dependence=survey.z_dependence(preparation),
        # A method sees the figures that come back, and never the held-out events.
        monitor=partial(_held_out_figures, watched),
    )
    feed = Feed(events, data.batch_events, data.fewest_steps)
    feed.require_fit_for(method)
    if verdict is not None and method.guard:
        verdict.refuse(verdict.doubt_before_training())
    untrained = _held_out_figures(watched, method.classifier.to(job.device))
    if not (history := job.fit(method, feed)):
        raise SuiteError("The trainer's settings left no training step.")
    scorer = Scorer(split.feature_names, split.z_name, preparation, method.classifier).to(job.device)
    return Trained(scorer, method, history, untrained)


def _encoder_options(config: dict[str, Any]) -> dict[str, Any]:
    encoder = {"decorrelate": False} | checked("encoder", config.get("encoder"), dict[str, Any])
    if unknown := sorted(encoder.keys() - ENCODER_OPTIONS.keys()):
        raise SettingError(f"The classifier has no option encoder.{unknown[0]}.{suggest(unknown[0], ENCODER_OPTIONS)}")
    return {name: checked(f"encoder.{name}", encoder.get(name), kind) for name, kind in ENCODER_OPTIONS.items()}


@torch.no_grad()
def _held_out_figures(events: BinnedEvents, classifier: Classifier) -> dict[str, Tensor]:
    logits = classifier.logits(events.features)
    if isinstance(events, LabeledEvents):
        return {ACCURACY_CURVE: accuracy(logits, events.labels, events.weights)}
    # Held-out events that all share a fraction imply nothing, which is no reason to stop training.
    return {IMPLIED_AUC_CURVE: implied_auc(logits, events)[0].nan_to_num(0.5, 0.5, 0.5)}
