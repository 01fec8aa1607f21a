"""What the methods share. A method adds its options, the batches of an epoch, and its `loss`."""

from collections.abc import Callable
from typing import Any, ClassVar

import torch
from pydantic import PositiveFloat
from torch import Tensor

from suite.core.data import Epochs
from suite.core.method import Method, cosine_decay
from suite.weak.data.batches import BatchEvents
from suite.weak.metrics import quartiles
from suite.weak.networks import Classifier

# Takes the classifier after an epoch, and returns each replica's value of some figures.
Monitor = Callable[[Classifier], dict[str, Tensor]]


class ReplicaMethod(Method):
    """Adam with a cosine decay, on all replicas at once. The last epoch's weights are the ones that are kept."""

    # Only a method that says so is handed events with labels.
    uses_labels: ClassVar[bool] = False
    # Whether the run fails, and does not only warn, where the score would sculpt a false peak.
    guard = False

    def __init__(
        self, classifier: Classifier, learning_rate: PositiveFloat = 1e-2, monitor: Monitor | None = None
    ) -> None:
        super().__init__()
        self.classifier = classifier
        self.learning_rate = learning_rate
        self.monitor = monitor
        self.monitored: dict[str, list[Tensor]] = {}  # name -> [replicas] for each epoch

    def epochs(self, events: Any, batch_events: BatchEvents) -> Epochs:
        """`events` are `BinnedEvents`, or `LabeledEvents` with `uses_labels`."""
        raise NotImplementedError

    def loss(self, batch: Any) -> Tensor:
        """[replicas]"""
        raise NotImplementedError

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.classifier.parameters(), "initial_lr": self.learning_rate}]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam(self.parameter_groups())

    def on_train_epoch_start(self) -> None:
        assert self.trainer.max_epochs is not None
        decay = cosine_decay(self.current_epoch / self.trainer.max_epochs)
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

    def finish_epoch(self) -> dict[str, float]:
        point = super().finish_epoch()
        for name, values in (self.monitor(self.classifier) if self.monitor else {}).items():
            self.monitored.setdefault(name, []).append(values.cpu())
            low, median, high = quartiles(values).tolist()
            point |= {name: median, f"{name}_q25": low, f"{name}_q75": high}
        return point

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["monitored"] = self.monitored

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.monitored = checkpoint["monitored"]
