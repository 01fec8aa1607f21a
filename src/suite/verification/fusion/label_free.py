"""The slow part of `fusion`, which needs no label and is kept for other runs on the same images."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from suite.core.errors import SuiteError
from suite.core.files import digest
from suite.core.io.cache import ensure
from suite.core.method import Train
from suite.core.saved_model import MODEL, Portable, load_model, save_model
from suite.verification.data.pairs import as_pixels
from suite.verification.fusion.embedding import Spaces
from suite.verification.fusion.representations.contrastive import ContrastiveTraining, DistortedTwins
from suite.verification.fusion.representations.fisher import SKETCH_DIM, FisherVectors
from suite.verification.fusion.representations.network import DIM, SmallNetwork
from suite.verification.verifier import embed_images

# The most images that the network, the graph and the principal components are fitted on.
NETWORK_IMAGES, SAMPLE_IMAGES, BASIS_IMAGES = 32_768, 8192, 4096
MOST_DIRECTIONS = 512
IMAGES_A_PASS = 256


class LabelFree(Portable):
    """The fitted representations, and what they make of a sample of the images.

    In place of its principal components, an image gets `products` with the Fisher vectors of the `basis`. From those,
    a fold can find components of its own in a second.
    """

    basis: Tensor

    def __init__(self, fisher: FisherVectors, network: SmallNetwork | None, images: int) -> None:
        super().__init__(fisher=fisher, network=network, images=images)
        self.fisher, self.network, self.images = fisher, network, images
        self.register_buffer("basis", torch.zeros(min(images, BASIS_IMAGES), fisher.length, dtype=torch.half))
        self.directions = min(MOST_DIRECTIONS, len(self.basis) // 3, fisher.length // 24)
        self.widths = {"products": len(self.basis), "sketch": min(fisher.length, SKETCH_DIM)}
        self.widths |= {"network": DIM} if network else {}
        for name, width in self.widths.items():
            self.register_buffer(f"sample_{name}", torch.zeros(images, width, dtype=torch.half))

    def with_sample(self, images: Tensor, rows: Tensor) -> Spaces:
        """The sample, followed by those `rows` of further stored images."""
        found = [{name: self.get_buffer(f"sample_{name}") for name in self.widths}]
        for piece in rows.split(4 * IMAGES_A_PASS) if len(rows) else ():
            found.append(self._spaces(images[piece], embed_images(self.fisher, images, piece)))
        return {name: torch.cat([spaces[name] for spaces in found]).float() for name in self.widths}

    def keep_sample(self, images: Tensor, vectors: Tensor) -> None:
        self.basis.copy_(vectors[: len(self.basis)])
        for rows in torch.arange(self.images).split(4 * IMAGES_A_PASS):
            for name, values in self._spaces(images[rows], vectors[rows].float()).items():
                self.get_buffer(f"sample_{name}")[rows] = values

    def projection(self, coefficients: Tensor) -> Tensor:
        """The matrix that does to Fisher vectors what `coefficients` do to their products."""
        return torch.cat([columns.float().T @ coefficients for columns in self.basis.split(2048, dim=1)])

    def _spaces(self, images: Tensor, vectors: Tensor) -> Spaces:
        products = torch.cat([vectors @ rows.float().T for rows in self.basis.split(2 * IMAGES_A_PASS)], dim=1)
        spaces = {"products": products, "sketch": self.fisher.sketch(vectors)}
        spaces |= {"network": embed_images(self.network, images)} if self.network else {}
        return {name: values.half() for name, values in spaces.items()}


def in_order_of_content(images: Tensor, rows: Tensor) -> tuple[Tensor, str]:
    """`rows` in a random order that depends on the pixels alone, and a hash of those images."""
    pieces = (images[piece].cpu().numpy() for piece in rows.split(IMAGES_A_PASS))
    hashes = [hashlib.sha256(image.tobytes()).hexdigest() for piece in pieces for image in piece]
    return rows[sorted(range(len(rows)), key=hashes.__getitem__)], digest([images.shape[1:], sorted(hashes)])


def learn(images: Tensor, rows: Tensor, mirror: bool, whiten: bool, train: Train | None, seed: int) -> LabelFree:
    """From those `rows` of the stored images. Without `train`, there is no network."""
    shape: Any = tuple(images.shape[1:])
    sample, network = images[rows[:SAMPLE_IMAGES]], None
    if train is not None:
        torch.manual_seed(seed)
        network = SmallNetwork(shape, mirror)
        pieces = rows[:NETWORK_IMAGES].split(IMAGES_A_PASS)
        thumbnails = torch.cat([network.thumbnails(as_pixels(images[piece])) for piece in pieces])
        train(ContrastiveTraining(network), DistortedTwins(thumbnails, mirror))
        network.centre.copy_(embed_images(network, sample).mean(dim=0))
    # Again, because a run that continues from a checkpoint has drawn fewer numbers.
    torch.manual_seed(seed)
    fisher = FisherVectors(shape, mirror).to(images.device)
    vectors = fisher.fit(sample, whiten)
    work = LabelFree(fisher, network, len(sample)).to(images.device)
    work.keep_sample(sample, vectors)
    return work


def kept(cache: Path, key: list[Any], make: Callable[[], LabelFree]) -> tuple[LabelFree, bool]:
    """The work for `key`, and whether another run had done it."""
    folder = cache / f"fusion-{digest(key)}"
    made: list[LabelFree] = []

    def make_and_save() -> None:
        made.append(make())
        save_model(made[0], folder)

    if not ensure(folder, (folder / MODEL).exists, make_and_save):
        return make(), False
    if made:
        return made[0], False
    try:
        found = load_model(folder)
    except SuiteError as error:
        raise SuiteError(f"{error} Delete {folder} to have it made again.") from error
    assert isinstance(found, LabelFree)
    return found, True
