"""What the methods share. A method adds its options, the batches of an epoch, and its `loss`."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self, cast

import torch
from pydantic import PositiveFloat
from torch import Tensor

from suite.core.build import annotations_of
from suite.core.data import Epochs
from suite.core.method import cosine_decay
from suite.weak.data.base import EventData
from suite.weak.data.batches import BatchEvents
from suite.weak.guard.survey import Survey
from suite.weak.methods.assembly import assemble
from suite.weak.methods.event_module import EventModule
from suite.weak.networks import Classifier


class ReplicaMethod(EventModule):
    """Adam with a cosine decay, on all replicas at once. The last epoch's weights are the ones that are kept."""

    # Whether the run fails, and does not only warn, where the score would sculpt a false peak.
    guard = False
    # For `for_data`. In a run, the method's config gives them.
    encoder_defaults: ClassVar[dict[str, bool]] = {}

    def __init__(self, classifier: Classifier, learning_rate: PositiveFloat = 1e-2) -> None:
        super().__init__(classifier)
        self.learning_rate = learning_rate

    @classmethod
    def for_data(
        cls,
        data: EventData,
        replicas: int = 1,
        hidden: Sequence[int] = (32, 32),
        **options: Any,
    ) -> Self:
        """The method with new networks for those events. `options` are its own, or `decorrelate` and `ranks`."""
        encoder = {name: options.pop(name, cls.encoder_defaults.get(name, False)) for name in ("decorrelate", "ranks")}

        def construct(**offered: Any) -> Any:
            return cls(
                **{name: value for name, value in offered.items() if name in annotations_of(cast(type, cls))}, **options
            )

        return assemble(construct, data, Survey(*data.trained()), replicas, hidden, **encoder)

    def epochs(self, events: Any, batch_events: BatchEvents) -> Epochs:
        """`events` are `BinnedEvents`, or `LabeledEvents` with `uses_labels`."""
        raise NotImplementedError

    def loss(self, batch: Any) -> Tensor:
        """[replicas]"""
        raise NotImplementedError

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.classifier.parameters(), "initial_lr": self.learning_rate}]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam([group | {"lr": group["initial_lr"]} for group in self.parameter_groups()])

    def on_train_epoch_start(self) -> None:
        # Lightning's search for a learning rate brings its own schedule.
        if self.trainer.lr_scheduler_configs:
            return
        decay = cosine_decay(self.current_epoch / self.planned_epochs)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = decay * group["initial_lr"]

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        # A sum gives each replica the gradient that it would have alone, and Adam treats each weight by itself.
        return self.loss(batch).sum()

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: Any = None
    ) -> None:
        """Lightning would clip one norm over all replicas, and so tie them together."""
        if not gradient_clip_val or gradient_clip_algorithm == "value":
            self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)
            return
        gradients = [parameter.grad for parameter in self.parameters() if parameter.grad is not None]
        norms = torch.cat([gradient.flatten(1) for gradient in gradients], dim=1).norm(dim=1)
        for gradient in gradients:
            gradient.movedim(0, -1).mul_((gradient_clip_val / norms).clamp(max=1))
