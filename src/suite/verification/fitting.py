"""Fitting any method on a split's training side."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from torch import nn

from suite.core.build import build, target_class
from suite.core.errors import SuiteError
from suite.core.runs.job import Job
from suite.core.saved_model import Portable
from suite.verification.data.base import PairData
from suite.verification.data.pairs import Split, TrainingSplit
from suite.verification.methods.base import NetworkMethod
from suite.verification.methods.best_epoch import BestEpoch
from suite.verification.methods.cross_validated import CrossFittedMethod, Fitted
from suite.verification.pretrained import OnFeatures, PretrainedEncoder, PretrainedSource
from suite.verification.verifier import embed_images


def fit_method(job: Job, split: Split) -> Fitted:
    encoder = _encoder(job.config, split.training)
    if not isinstance(encoder, PretrainedSource):
        return _fit(job, split, encoder)
    fitted = _fit_pretrained(job, split, encoder.load().to(job.device))
    if not any(isinstance(module, PretrainedEncoder) for module in fitted.embedder.modules()):
        raise SuiteError(f"method={job.config['method']['name']} makes no use of encoder=pretrained.")
    return replace(fitted, facts=fitted.facts | {"outside_data": encoder.title})


def is_cross_fitted(job: Job) -> bool:
    return issubclass(target_class("method", job.config["method"]), CrossFittedMethod)


def new_network(config: dict[str, Any], data: PairData) -> NetworkMethod:
    if not issubclass(target_class("method", config["method"]), NetworkMethod):
        raise SuiteError(
            f"method={config['method']['name']} is not one network that a Trainer could fit. Run it with suite.train, "
            "or choose another, such as method=vervat."
        )
    encoder = _encoder(config, data.split.training)
    encoder = encoder.load() if isinstance(encoder, PretrainedSource) else encoder
    return _method(config, encoder, data.split.training, config["trainer"])


def _encoder(config: dict[str, Any], training: TrainingSplit) -> Any:
    return build("encoder", config["encoder"], image_shape=tuple(training.images.shape[1:]))


def _method(config: dict[str, Any], encoder: nn.Module, training: TrainingSplit, options: dict[str, Any]) -> Any:
    return build(
        "method",
        config["method"],
        encoder=encoder,
        image_shape=tuple(training.images.shape[1:]),
        training_split=training,
        seed=config["seed"],
        cache=Path(config["paths"]["cache"]).expanduser(),
        trainer_options=options,
    )


def _fit(job: Job, split: Split, encoder: nn.Module) -> Fitted:
    training = split.training.to(job.device)
    method = _method(job.config, encoder, training, job.trainer_options)
    if isinstance(method, CrossFittedMethod):
        return method.fit(split.whole_budget().to(job.device), job.fit)
    if isinstance(method, NetworkMethod):
        job.fit(method, callbacks=[BestEpoch(method)])
        return Fitted(cast(Portable, method.encoder), method.uses_pairing)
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
