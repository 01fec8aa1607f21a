"""Fitting any method on a split's training side, and choosing its threshold."""

from pathlib import Path

import torch
from torch import Tensor, nn

from suite.core.build import build
from suite.core.errors import SuiteError
from suite.core.job import Job
from suite.verification.data.pairs import LabeledPairs, Split
from suite.verification.fitted import CrossFittedMethod, Fitted
from suite.verification.methods.base import NetworkMethod
from suite.verification.threshold import can_use_unlabeled, choose_threshold
from suite.verification.verifier import score_pairs


def fit_method(job: Job, split: Split) -> Fitted:
    training = split.training.to(job.device)
    image_shape = tuple(training.images.shape[1:])
    method = build(
        "method",
        job.config["method"],
        encoder=build("encoder", job.config["encoder"], image_shape=image_shape),
        image_shape=image_shape,
        training_split=training,
        seed=job.config["seed"],
        cache=Path(job.config["paths"]["cache"]).expanduser(),
        trainer_options=job.trainer_options,
    )
    if isinstance(method, CrossFittedMethod):
        return method.fit(split.whole_budget().to(job.device), job.fit)
    if isinstance(method, NetworkMethod):
        job.fit(method)
        return Fitted(method.encoder, method.uses_pairing)
    method.to(job.device).fit(training)
    return Fitted(method, getattr(method, "uses_pairing", False))


def threshold_of(fitted: Fitted, split: Split, device: torch.device) -> float:
    distances, same = _unseen_distances(fitted, split, device)
    if distances.max() == distances.min():
        raise SuiteError("The embedding has collapsed: all pairs have the same distance.")
    return choose_threshold(distances.numpy(), None if same is None else same.numpy(), split.training.positive_share)


def distances_of(embedder: nn.Module, side: LabeledPairs, device: torch.device) -> Tensor:
    return _checked(score_pairs(embedder, side.images.to(device), side.pairs.to(device)))


def _unseen_distances(fitted: Fitted, split: Split, device: torch.device) -> tuple[Tensor, Tensor | None]:
    """Distances of pairs whose labels the method was not fitted on, with those labels where they are known."""
    training = split.training
    if fitted.out_of_fold is not None:
        if fitted.unlabeled is not None and can_use_unlabeled(training.positive_share, len(fitted.unlabeled)):
            return _checked(fitted.unlabeled), None
        return _checked(fitted.out_of_fold.distances), fitted.out_of_fold.same.cpu()
    if split.held_out is not None:
        return distances_of(fitted.embedder, split.held_out, device), split.held_out.same
    return _checked(score_pairs(fitted.embedder, training.images.to(device), training.unlabeled.to(device))), None


def _checked(distances: Tensor) -> Tensor:
    if not distances.isfinite().all():
        raise SuiteError("Training diverged: some distances are NaN or infinite. Try a lower method.learning_rate.")
    return distances.cpu()
