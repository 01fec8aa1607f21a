"""Fitting any method on a split's training side, and gathering the distances that set its threshold."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from suite.core.build import build, target_class
from suite.core.errors import SuiteError
from suite.core.job import Job
from suite.core.saved_model import Portable
from suite.verification.data.pairs import LabeledPairs, Split, TrainingSplit
from suite.verification.evidence import Evidence
from suite.verification.fitted import CrossFittedMethod, Fitted
from suite.verification.methods.base import NetworkMethod
from suite.verification.metrics import Scored
from suite.verification.pretrained import OnFeatures, PretrainedEncoder, PretrainedSource
from suite.verification.threshold import can_use_unlabeled
from suite.verification.verifier import embed_images, score_pairs


def fit_method(job: Job, split: Split) -> Fitted:
    encoder = build("encoder", job.config["encoder"], image_shape=tuple(split.training.images.shape[1:]))
    if not isinstance(encoder, PretrainedSource):
        return _fit(job, split, encoder)
    fitted = _fit_pretrained(job, split, encoder.load().to(job.device))
    if not any(isinstance(module, PretrainedEncoder) for module in fitted.embedder.modules()):
        raise SuiteError(f"method={job.config['method']['name']} makes no use of encoder=pretrained.")
    return replace(fitted, facts=fitted.facts | {"outside_data": encoder.title})


def is_cross_fitted(job: Job) -> bool:
    return issubclass(target_class("method", job.config["method"]), CrossFittedMethod)


def _fit(job: Job, split: Split, encoder: nn.Module) -> Fitted:
    training = split.training.to(job.device)
    method = build(
        "method",
        job.config["method"],
        encoder=encoder,
        image_shape=tuple(training.images.shape[1:]),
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


def _fit_pretrained(job: Job, split: Split, encoder: PretrainedEncoder) -> Fitted:
    """A method without a network, such as PCA, is fitted on the encoder's features in place of pixels."""
    if not issubclass(target_class("method", job.config["method"]), Portable):
        return _fit(job, split, encoder)
    features = embed_images(OnFeatures(encoder), split.training.images.to(job.device))
    # Methods divide stored images by 255.
    fitted = _fit(job, replace(split, training=replace(split.training, images=features * 255)), encoder)
    return replace(fitted, embedder=OnFeatures(encoder, fitted.embedder))


def evidence_of(fitted: Fitted, split: Split, device: torch.device) -> Evidence:
    """Distances of pairs whose labels the method was not fitted on, with those labels where they are known."""
    training = split.training
    evidence = Evidence(split.assumed_share or training.positive_share)
    if fitted.out_of_fold is not None:
        labeled = Scored(_checked(fitted.out_of_fold.distances), fitted.out_of_fold.same.cpu())
        if fitted.unlabeled is not None and can_use_unlabeled(training.positive_share, len(fitted.unlabeled)):
            evidence = replace(evidence, unlabeled=_checked(fitted.unlabeled).numpy())
        return replace(evidence, labeled=labeled)
    if split.held_out is not None:
        labeled = Scored(distances_of(fitted.embedder, split.held_out, device), split.held_out.same)
        evidence = replace(evidence, labeled=labeled)
    if can_use_unlabeled(training.positive_share, len(training.unlabeled)):
        paired, swapped = _paired_and_swapped(fitted.embedder, training.to(device)).numpy()
        few = not training.traits.unseen_identities
        evidence = replace(evidence, unlabeled=paired, swapped=swapped, few_identities=few)
    return evidence


def threshold_of(fitted: Fitted, split: Split, device: torch.device) -> float:
    return evidence_of(fitted, split, device).threshold()


def distances_of(embedder: nn.Module, side: LabeledPairs | None, device: torch.device) -> Tensor:
    if side is None or not len(side.pairs):
        return torch.empty(0)
    return _checked(score_pairs(embedder, side.images.to(device), side.pairs.to(device)))


def _paired_and_swapped(embedder: nn.Module, training: TrainingSplit) -> Tensor:
    """[2, unlabelled pairs]. The pairs lie in random order, so a neighbour's partner is a random one."""
    first, second = training.unlabeled.unbind(1)
    pairs = torch.cat([training.unlabeled, torch.stack([first, second.roll(1)], dim=1)])
    return _checked(score_pairs(embedder, training.images, pairs)).view(2, -1)


def _checked(distances: Tensor) -> Tensor:
    if not distances.isfinite().all():
        raise SuiteError("Training diverged: some distances are NaN or infinite. Try a lower method.learning_rate.")
    return distances.cpu()
