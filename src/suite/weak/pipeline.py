"""One run of the weak family: train all replicas, and only then rank the held-out events."""

from functools import partial
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt, StrictInt
from torch import Tensor

from suite.core.build import build, checked
from suite.core.errors import SettingError, SuiteError, suggest
from suite.core.job import Findings, Job
from suite.core.plotting import learning_curves
from suite.core.record import NOT_ENOUGH_DATA
from suite.weak.curves import background_spectra, roc_band, rounded
from suite.weak.data.base import EventData, Split
from suite.weak.data.events import LabeledEvents
from suite.weak.figures import performance_figure
from suite.weak.methods.base import ReplicaMethod
from suite.weak.metrics import FEWEST_A_CLASS, FiguresOfMerit, accuracy, quartiles
from suite.weak.networks import Classifier
from suite.weak.summary import spread, summary

ACCURACY_CURVE = "held_out/accuracy"


def train_and_evaluate(job: Job) -> Findings:
    data = job.data
    assert isinstance(data, EventData)
    held_out = data.split.held_out.to(job.device)
    method: ReplicaMethod = build(
        "method",
        job.config["method"],
        classifier=new_classifier(job.config, data.split),
        events=data.split.training.without_labels(),
        # A method sees the figures that come back, and never the held-out events.
        monitor=partial(_held_out_accuracy, held_out),
    )
    untrained = _held_out_accuracy(held_out, method.classifier.to(job.device))[ACCURACY_CURVE]
    history = job.fit(method)
    if not history:
        raise SuiteError("The trainer's settings left no training step.")

    merit = _evaluate(method.classifier, held_out)
    # torchmetrics drops the axis of a single replica.
    figures = {name: values.reshape(-1) for name, values in merit.compute().items()}
    replicas = merit.replicas()
    enough = min(int(held_out.labels.sum()), int((~held_out.labels).sum())) >= FEWEST_A_CLASS
    defined = {name: values for name, values in figures.items() if enough and values.isfinite().all()}
    side = "val" if data.tuning else "test"
    facts: dict[str, Any] = data.facts() | {"uses_labels": method.uses_labels}
    curves = {
        "accuracy": rounded(torch.stack(method.monitored[ACCURACY_CURVE], dim=1)),
        "untrained_accuracy": rounded(untrained),
        "roc": roc_band(replicas),
        "spectra": background_spectra(replicas),
    }
    title = f"{job.config['method']['name']} on {facts['data']}, replicas={len(replicas)}"
    panels = {name: [name] for name in history[0] if name.startswith("train/")}
    panels["Accuracy over replicas"] = [name for name in history[0] if name.startswith(ACCURACY_CURVE)]
    return Findings(
        model=method.classifier,
        headline=f"{side} AUC {spread(defined.get('auc'), '.4f')}",
        summary=summary(title, facts, defined, side),
        metrics={f"{side}/{name}": quartiles(values)[1].item() for name, values in defined.items()},
        unavailable={f"{side}/{name}": NOT_ENOUGH_DATA for name in figures if name not in defined},
        replicas={f"{side}/{name}": rounded(values, 6) for name, values in defined.items()},
        # Nothing is drawn from a tuning run, and there are many of them.
        curves={} if data.tuning else curves | {"data": data.portrait()},
        facts=facts,
        figures={
            "learning_curves": learning_curves(history, panels),
            "performance": performance_figure(curves, facts, title),
        },
    )


def new_classifier(config: dict[str, Any], split: Split) -> Classifier:
    replicas = checked("replicas", config["replicas"], Annotated[StrictInt, Field(ge=1)])
    encoder = checked("encoder", config.get("encoder"), dict[str, Any])
    if unknown := sorted(encoder.keys() - {"hidden"}):
        raise SettingError(f"The classifier has no option encoder.{unknown[0]}.{suggest(unknown[0], ['hidden'])}")
    hidden = checked("encoder.hidden", encoder.get("hidden"), list[PositiveInt])
    classifier = Classifier(split.feature_names, hidden, replicas)
    classifier.fit_scaling(split.training.features)
    return classifier


@torch.no_grad()
def _held_out_accuracy(events: LabeledEvents, classifier: Classifier) -> dict[str, Tensor]:
    return {ACCURACY_CURVE: accuracy(classifier.logits(events.features), events.labels, events.weights)}


@torch.no_grad()
def _evaluate(classifier: Classifier, events: LabeledEvents) -> FiguresOfMerit:
    logits = classifier.logits(events.features).cpu()
    if not logits.isfinite().all():
        raise SuiteError("Training diverged: some scores are NaN or infinite. Try a lower method.learning_rate.")
    merit = FiguresOfMerit(len(events.fractions))
    merit.update(logits, events.labels.cpu(), events.weights.cpu(), events.bins.cpu())
    return merit
