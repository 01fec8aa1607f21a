"""An encoder under Lightning's validate, test and predict."""

from typing import Any

import torch
from torch import Tensor, nn
from torchmetrics.functional.classification import binary_auroc

from suite.core.errors import SuiteError
from suite.core.method import Method
from suite.verification.data.pairs import Batch, as_pixels
from suite.verification.losses import contrastive_loss, distance, pair_distances
from suite.verification.scored_pairs import ScoredPairs
from suite.verification.threshold import choose_threshold

MOST_THRESHOLD_PAIRS = 4096


class PairModule(Method):
    margin = 1.0

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self._steps: dict[str, list[tuple[Tensor, Tensor]]] = {}
        # The latest epoch's distances and labels, of the validation and of the training pairs.
        self._evidence: dict[str, list[Tensor]] = {}

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        """Each pair's distance."""
        sides = (as_pixels(images) if images.dtype == torch.uint8 else images for images in (first, second))
        return distance(*map(self.encoder, sides))

    def pair_loss(self, distances: Tensor, same: Tensor) -> Tensor:
        """The method's loss on labelled pairs, which validation reports."""
        return contrastive_loss(distances, same, self.margin)

    @property
    def threshold(self) -> float:
        """The best cut on the validation pairs, or without any on the training pairs. Test pairs never set it."""
        return vars(self)["threshold"] if "threshold" in vars(self) else self._best_cut()

    @threshold.setter
    def threshold(self, value: float) -> None:
        """A method may have an option of this name."""
        vars(self)["threshold"] = value

    def _best_cut(self) -> float:
        if not (evidence := self._evidence.get("val") or self._evidence.get("train")):
            return self.margin / 2
        distances, same = (values.numpy() for values in evidence)
        return choose_threshold(distances, same, None)

    def remember(self, side: str, distances: Tensor, same: Tensor) -> None:
        self._steps.setdefault(side, []).append((distances.detach(), same))

    def finish_epoch(self) -> dict[str, float]:
        scored = self._gathered("train")
        if scored and not scored.has_both_kinds() and self.saw_whole_epoch():
            raise SuiteError(
                "The labelled pairs are all of one kind. `same` is 1 for the same, 0 for different, and -1 for a pair "
                "without a label."
            )
        return super().finish_epoch()

    def saw_whole_epoch(self) -> bool:
        limit = self.trainer.limit_train_batches
        return self.trainer.is_last_batch and isinstance(limit, float) and limit == 1

    def on_train_start(self) -> None:
        self._evidence = {}

    def validation_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> None:
        self._score("val", Batch.of(batch), dataloader_idx)

    def test_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> None:
        self._score("test", Batch.of(batch), dataloader_idx)

    def predict_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        """Each pair's distance. `same` may be left out."""
        return pair_distances(self.encoder(Batch.of(batch[:2]).all_images())).float()

    def on_validation_epoch_end(self) -> None:
        self._log_ranking("val")

    def on_test_epoch_end(self) -> None:
        if scored := self._log_ranking("test"):
            self.log("test/accuracy", ((scored.distances <= self._best_cut()) == scored.same).double().mean().item())

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["threshold_pairs"] = self._evidence

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored = checkpoint.get("threshold_pairs", {})
        self._evidence = {side: [values.cpu() for values in pair] for side, pair in stored.items()}

    def _score(self, side: str, batch: Batch, loader: int) -> None:
        if loader:
            raise SuiteError("Several loaders would be pooled into one figure. Give one at a time.")
        if len(batch.same):
            self.remember(side, pair_distances(self.encoder(batch.labeled_images())), batch.same)

    def _log_ranking(self, side: str) -> ScoredPairs | None:
        if scored := self._gathered(side):
            self.log(f"{side}/loss", self.pair_loss(scored.distances, scored.same).item())
            if scored.has_both_kinds():
                self.log(f"{side}/auc", float(binary_auroc(scored.scores, scored.same.long())), prog_bar=True)
        return scored

    def _gathered(self, side: str) -> ScoredPairs | None:
        if not (steps := self._steps.pop(side, None)):
            return None
        distances, same = (torch.cat(values).cpu() for values in zip(*steps, strict=True))
        scored = ScoredPairs(distances.float(), same)
        if side != "test" and scored.has_both_kinds():
            # Each kind is thinned by itself, since a loader may hold all pairs of one kind first.
            step = -(-len(same) // MOST_THRESHOLD_PAIRS)
            rows = torch.cat([kind.nonzero()[::step, 0] for kind in (same, ~same)])
            self._evidence[side] = [scored.distances[rows], same[rows]]
        return scored
