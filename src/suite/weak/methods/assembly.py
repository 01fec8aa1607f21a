"""A method, with networks and a preparation that suit its data."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from suite.weak.data.base import EventData
from suite.weak.guard.survey import Survey
from suite.weak.methods.event_module import EventModule
from suite.weak.networks import Classifier
from suite.weak.scorer import Scorer

Module = TypeVar("Module", bound=EventModule)


def assemble(
    construct: Callable[..., Module],
    data: EventData,
    survey: Survey,
    replicas: int,
    hidden: Sequence[int],
    decorrelate: bool = False,
    ranks: bool = False,
) -> Module:
    """`construct` is offered all that a method's constructor may name. None of it comes from the held-out side."""
    split = data.split
    preparation = survey.preparation(decorrelate, split.missing, split.edges[[0, -1]], ranks, split.categories)
    events = data.training_inputs(preparation)
    names = split.feature_names
    flags = [f"{names[number]} is missing" for number in preparation.marked]
    flags += [f"{names[number]} is {split.categories[number][code]}" for number, code in preparation.levels]
    classifier = Classifier(names + flags, list(hidden), replicas)
    classifier.fit_scaling(events.features)
    method = construct(
        classifier=classifier,
        events=events.without_labels(),
        bin_centres=(split.edges[1:] + split.edges[:-1]) / 2,
        z_dependence=survey.z_dependence(preparation),
    )
    data.require_fit_for(method.uses_labels)
    method.score_with(Scorer.of(split, preparation, method.classifier))
    return method
