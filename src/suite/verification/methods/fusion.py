"""Our own method: several representations learnt without labels, which the labelled pairs adapt and weigh."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from suite.core.errors import SuiteError
from suite.core.method import Train
from suite.core.runs.identity import COSMETIC_KEYS
from suite.verification.data.pairs import TrainingSplit, can_use_unlabeled
from suite.verification.fusion import label_free
from suite.verification.fusion.assembly import Assembly
from suite.verification.fusion.combiner import weigh
from suite.verification.fusion.cross_fitting import CrossFitting
from suite.verification.methods.cross_validated import CrossFittedMethod, Fitted
from suite.verification.pretrained import OnFeatures, PretrainedEncoder
from suite.verification.scored_pairs import ScoredPairs
from suite.verification.verifier import embed_images

FEWEST_IMAGES = 12
MOST_PAIRS = 8192  # of the labelled, and of the unlabelled
Part = Literal["local_whitening", "fisher", "contrastive", "diffusion", "adapted", "self_training", "weights"]


class Fusion(CrossFittedMethod):
    revision = "1c0472a1619a"

    def __init__(
        self,
        encoder: nn.Module,
        seed: int,
        cache: Path,
        trainer_options: Mapping[str, Any],
        without: Part | None = None,
    ) -> None:
        self.pretrained = encoder if isinstance(encoder, PretrainedEncoder) else None
        self.seed = seed
        self.cache = cache
        self.schedule = {key: value for key, value in trainer_options.items() if f"trainer.{key}" not in COSMETIC_KEYS}
        self.without = without

    def fit(self, split: TrainingSplit, train: Train) -> Fitted:
        work, sample, reused = self._label_free(split, train)
        same = split.same[:MOST_PAIRS].cpu()
        labeled = self._cross_fitting(split, work, sample, split.labeled[:MOST_PAIRS])
        assembly, distances = Assembly(work, labeled.whole, self.pretrained), labeled.out_of_fold()
        weights = self._weights(distances, same)
        del labeled

        # Only now, and only for the threshold: the model is the same however these images were paired.
        unlabeled = None
        if can_use_unlabeled(split.positive_share, len(split.unlabeled)):
            unlabeled = self._cross_fitting(split, work, sample, split.unlabeled[:MOST_PAIRS]).out_of_fold()

        def fused(weights: dict[str, float]) -> Fitted:
            def distance(squares: dict[str, Tensor]) -> Tensor:
                return torch.stack([weight * squares[name] for name, weight in weights.items()]).sum(dim=0).sqrt()

            for_threshold = distance(unlabeled) if unlabeled else None
            return Fitted(assembly.embedding(weights), False, ScoredPairs(distance(distances), same), for_threshold)

        result = fused(weights)
        result.parts = {name: fused({name: 1.0}) for name in distances}
        result.facts = {
            "views": weights,
            "labeled_pairs_used": len(same),
            "label_free_reused": reused,
            "resolution": "{}x{}".format(*split.images.shape[2:]),
            "augmentation": "affine maps, warps and tone curves" + ", and mirror images" * split.traits.mirror,
        }
        return result

    def _label_free(self, split: TrainingSplit, train: Train) -> tuple[label_free.LabelFree, Tensor, bool]:
        """The work, the rows of its sample, and whether another run had done it."""
        images, device = split.images, split.images.device
        pool = torch.arange(len(images), device=device) if split.pool is None else split.pool
        if len(pool) < FEWEST_IMAGES:
            raise SuiteError(f"fusion needs {FEWEST_IMAGES} training images or more, and has {len(pool)}.")
        rows, content = label_free.in_order_of_content(images, pool)
        mirror, whiten, network = split.traits.mirror, self.without != "local_whitening", self.without != "contrastive"
        work, reused = label_free.kept(
            self.cache,
            [self.revision, content, mirror, whiten, network and self.schedule, self.seed, device.type],
            lambda: label_free.learn(images, rows, mirror, whiten, train if network else None, self.seed),
        )
        return work.to(device).eval(), rows[: work.images], reused

    def _cross_fitting(
        self, split: TrainingSplit, work: label_free.LabelFree, sample: Tensor, pairs: Tensor
    ) -> CrossFitting:
        """Represent the images of `pairs` and of the positives that the sample lacks, and number them after it."""
        positives = split.labeled[:MOST_PAIRS][split.same[:MOST_PAIRS]]
        needed = torch.cat([positives, pairs]).unique()
        further = needed[~torch.isin(needed, sample)]
        rows, spaces = torch.cat([sample, further]), work.with_sample(split.images, further)
        if self.pretrained is not None:
            spaces["pretrained"] = embed_images(OnFeatures(self.pretrained), split.images, rows).flatten(1)
        place = rows.new_zeros(len(split.images))
        place[rows] = torch.arange(len(rows), device=rows.device)
        # Whether or not this run did the label-free work, it draws the same numbers from here on.
        torch.manual_seed(self.seed)
        unseen, self_training = split.traits.unseen_identities, self.without != "self_training"
        return CrossFitting(spaces, len(sample), place[positives], place[pairs], unseen, work.directions, self_training)

    def _weights(self, distances: dict[str, Tensor], same: Tensor) -> dict[str, float]:
        if self.without == "weights":
            return dict.fromkeys(distances, 1 / len(distances))
        names = [name for name in distances if self.without not in name.split("_")]
        weights = weigh(torch.stack([distances[name] for name in names], dim=1).double().numpy(), same.numpy())
        return {name: float(weight) for name, weight in zip(names, weights, strict=True) if weight}
