"""A classifier under Lightning's validate, test and predict, and in a checkpoint."""

from typing import Any, ClassVar

import torch
from torch import Tensor

from suite.core.errors import SuiteError
from suite.core.method import Method
from suite.core.saved_model import blueprint_of, rebuild
from suite.weak.data.base import EventData
from suite.weak.data.events import BinnedEvents, LabeledEvents, histogram
from suite.weak.losses import safe_log
from suite.weak.metrics import Roc, accuracy, quartiles
from suite.weak.networks import Classifier, pooled_logits
from suite.weak.scorer import Scorer


class EventModule(Method):
    # Only a method that says so is handed events with labels.
    uses_labels: ClassVar[bool] = False
    # Whether the replicas are parts of one model, whose mean score is judged, or repeats of an experiment.
    pooled: ClassVar[bool] = False
    # From a table's columns to scores. It shares the classifier, and so is kept out of the module's own state.
    scorer: Scorer

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier
        self.score_with(Scorer.around(classifier))

    def score_with(self, scorer: Scorer) -> None:
        scorer.classifier = self.classifier
        vars(self)["scorer"] = scorer

    def forward(self, events: Any) -> Tensor:
        """Each event's score, from a data frame or an array of the scorer's `columns`."""
        return self.scorer.to(self.device)(events)

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if not isinstance(data, EventData):
            if stage != "predict":
                raise SuiteError(
                    "A weak method needs the bins' fractions, which a loader of tensors lacks. Give the Trainer the "
                    "DataModule of suite.build(..., events=frame)."
                )
        elif data.split.feature_names != self.scorer.feature_names:
            raise SuiteError(
                f"The module takes the features {self.scorer.feature_names}, in that order, and the data has "
                f"{data.split.feature_names}."
            )

    def validation_step(self, events: BinnedEvents, batch_idx: int) -> None:
        self._log_figures("val", events)

    def test_step(self, events: BinnedEvents, batch_idx: int) -> None:
        self._log_figures("test", events)

    def predict_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        if isinstance(batch, BinnedEvents):
            return self.classifier(batch.features)
        return self(batch[0] if isinstance(batch, list | tuple) else batch)

    @classmethod
    def described(cls, argument: Any) -> dict[str, Any]:
        """Of the events, only their bins' shares and fractions."""
        if isinstance(argument, BinnedEvents):
            bins = argument.features.shape[1], argument.bin_shares().cpu(), argument.fractions.cpu()
            return {"bins": bins, "ordered": argument.ordered}
        return super().described(argument)

    @classmethod
    def restored(cls, name: str, description: dict[str, Any]) -> Any:
        if "bins" not in description:
            return super().restored(name, description)
        inputs, shares, fractions = description["bins"]
        stand_ins = torch.zeros(len(shares), inputs), shares, torch.arange(len(shares))
        return BinnedEvents(*stand_ins, fractions, ordered=description["ordered"])

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["scorer"] = blueprint_of(self.scorer), self.scorer.state_dict()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "scorer" in checkpoint:
            blueprint, tensors = checkpoint["scorer"]
            with torch.random.fork_rng([]):
                scorer = rebuild(blueprint)
            assert isinstance(scorer, Scorer)
            scorer.load_state_dict(tensors)
            self.classifier.set_blend(scorer.classifier.blend)
            self.score_with(scorer)

    def _log_figures(self, side: str, events: BinnedEvents) -> None:
        """Medians over the replicas. The loss needs no truth: it is Eq. 2, with each bin weighed by its size."""
        logits = self.classifier.logits(events.features)
        logits = pooled_logits(logits) if self.pooled else logits
        figures = {"loss": torch.stack([_fraction_loss(replica, events) for replica in logits])}
        if isinstance(events, LabeledEvents) and events.labels.any() and not events.labels.all():
            figures["auc"] = torch.stack([Roc.of(replica, events.labels, events.weights).auc() for replica in logits])
            figures["accuracy"] = accuracy(logits, events.labels, events.weights)
        medians = {f"{side}/{name}": quartiles(values)[1].item() for name, values in figures.items()}
        self.log_dict(medians, batch_size=len(events.bins))


def _fraction_loss(logits: Tensor, events: BinnedEvents) -> Tensor:
    totals, signal = (
        histogram(events.bins, events.weights * share, len(events.fractions)) for share in (1, logits.sigmoid())
    )
    means = torch.where(totals > 0, signal / totals, 0.5)
    losses = -events.fractions * safe_log(means) - (1 - events.fractions) * safe_log(1 - means)
    return losses @ events.bin_shares().double()
