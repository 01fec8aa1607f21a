"""Fitting any method on a split's training side."""

from dataclasses import replace
from pathlib import Path

from torch import nn

from suite.core.build import build, target_class
from suite.core.errors import SuiteError
from suite.core.runs.job import Job
from suite.core.saved_model import Portable
from suite.verification.data.pairs import Split
from suite.verification.methods.base import NetworkMethod
from suite.verification.methods.cross_validated import CrossFittedMethod, Fitted
from suite.verification.pretrained import OnFeatures, PretrainedEncoder, PretrainedSource
from suite.verification.verifier import embed_images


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
