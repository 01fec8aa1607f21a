"""One verification run: fit the method, choose the threshold, and only then look at the evaluation pairs."""

from dataclasses import asdict

import torch
from torch import Tensor, nn

from suite.core.build import build
from suite.core.errors import SuiteError
from suite.core.job import Findings, Job
from suite.core.plotting import learning_curves
from suite.core.record import NOT_ENOUGH_DATA
from suite.core.saved_model import Portable
from suite.verification.data.base import PairData
from suite.verification.data.pairs import LabeledPairs, Split, TrainingSplit
from suite.verification.figures import distance_figure, roc_figure
from suite.verification.methods.base import NetworkMethod
from suite.verification.metrics import Figures, Scored, forgery_metrics, verification_metrics
from suite.verification.threshold import choose_threshold
from suite.verification.verifier import Verifier, score_pairs


def train_and_evaluate(job: Job) -> Findings:
    data = job.data
    assert isinstance(data, PairData)
    split = data.split
    embedder, uses_pairing = _fit(job, split.training.to(job.device))
    threshold = threshold_of(embedder, split, job.device)

    scored = Scored(distances_of(embedder, split.evaluation, job.device), split.evaluation.same)
    figures = verification_metrics(scored, threshold, split.evaluation.identities if data.unseen_identities else None)
    if split.forgeries is not None:
        figures |= forgery_metrics(scored, distances_of(embedder, split.forgeries, job.device), threshold)

    side = "test" if data.protocol.fold is None else "val"
    facts = data.facts() | {"threshold": threshold, "uses_pairing": uses_pairing}
    title = f"{job.config['method']['name']}, {facts['labeled_pairs']} labelled pairs\n{data.title}, {side} pairs"
    plots = {
        "roc": roc_figure(scored, threshold, title),
        "distances": distance_figure(scored, threshold, title),
    }
    if history := job.progress.history:
        losses = list(dict.fromkeys(name for point in history for name in point if name.endswith("loss")))
        plots["learning_curves"] = learning_curves(history, {"Loss": losses, "Embedding spread": ["train/spread"]})
    return Findings(
        model=Verifier(embedder, asdict(data.preprocessing), threshold),
        headline=f"{side} accuracy {_percent(figures['accuracy'])}",
        summary=_summary(job.config["method"]["name"], facts, figures, side),
        metrics={f"{side}/{name}": value for name, value in figures.items() if value is not None},
        unavailable={f"{side}/{name}": NOT_ENOUGH_DATA for name, value in figures.items() if value is None},
        facts=facts,
        figures=plots,
    )


def _fit(job: Job, training: TrainingSplit) -> tuple[Portable, bool]:
    """The fitted embedding, and whether its method learns from which unlabelled images were paired."""
    image_shape = tuple(training.images.shape[1:])
    encoder = build("encoder", job.config["encoder"], image_shape=image_shape)
    method = build("method", job.config["method"], encoder=encoder, image_shape=image_shape, training_split=training)
    if isinstance(method, NetworkMethod):
        job.fit(method)
        return method.encoder, method.uses_pairing
    method.to(job.device).fit(training)
    return method, getattr(method, "uses_pairing", False)


def threshold_of(embedder: nn.Module, split: Split, device: torch.device) -> float:
    training, held_out = split.training, split.held_out
    if held_out is None:
        distances, same = (
            _checked(score_pairs(embedder, training.images.to(device), training.unlabeled.to(device))),
            None,
        )
    else:
        distances, same = distances_of(embedder, held_out, device), held_out.same.numpy()
    if distances.max() == distances.min():
        raise SuiteError("The embedding has collapsed: all pairs have the same distance.")
    return choose_threshold(distances.numpy(), same, training.positive_share)


def distances_of(embedder: nn.Module, side: LabeledPairs, device: torch.device) -> Tensor:
    return _checked(score_pairs(embedder, side.images.to(device), side.pairs.to(device)))


def _checked(distances: Tensor) -> Tensor:
    if not distances.isfinite().all():
        raise SuiteError("Training diverged: some distances are NaN or infinite. Try a lower method.learning_rate.")
    return distances.cpu()


def _percent(value: float | None) -> str:
    return NOT_ENOUGH_DATA if value is None else f"{value:.1%}"


def _summary(method: str, facts: dict, figures: Figures, side: str) -> list[tuple[str, str]]:
    shown = {name: _percent(value) for name, value in figures.items()}
    variant = f", {facts['variant']}" if "variant" in facts else ""
    interval = f"{shown['accuracy_low']} to {shown['accuracy_high']}" if figures["accuracy_low"] else NOT_ENOUGH_DATA
    origin = f"{facts['held_out_pairs']} held-out labelled" if facts["held_out_pairs"] else "the unlabelled"
    lines = [
        ("Run", f"{method} on {facts['data']}{variant}"),
        (
            "Pairs",
            "{labeled_pairs} labelled, {unlabeled_pairs} unlabelled, {evaluation_pairs} ".format(**facts) + side,
        ),
        (f"{side.capitalize()} accuracy", f"{shown['accuracy']} (95% interval: {interval})"),
        ("AUC, EER", f"{shown['auc']}, {shown['eer']}"),
        ("True accepts", f"{shown['tar_at_far_1']} at 1% false accepts, {shown['tar_at_far_10']} at 10%"),
        ("Threshold", f"{facts['threshold']:.3f}, from {origin} pairs"),
    ]
    if "forgery_far" in figures:
        lines.append(("Skilled forgeries", f"{shown['forgery_far']} accepted, EER {shown['forgery_eer']}"))
    return lines
