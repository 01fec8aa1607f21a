"""The one network that `fusion` trains, beside a textbook SimCLR in float32, whose DataLoader distorts each image."""

import importlib
import logging
import time
import warnings

import torch
from lightning import LightningModule, Trainer
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset, RandomSampler

from benchmarks import suite_side
from benchmarks.timing import fresh_process
from suite.core import hardware
from suite.core.build import build
from suite.core.cli.composition import compose_config
from suite.core.method import cosine_decay
from suite.verification.data.pairs import as_pixels
from suite.verification.fusion.representations import contrastive
from suite.verification.fusion.representations.distortions import distort
from suite.verification.fusion.representations.network import DIM, SmallNetwork

EPOCHS = 8


class Twins(Dataset):
    def __init__(self, images: Tensor) -> None:
        self.images = images

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> Tensor:
        return distort(self.images[[index, index]], mirror=False)


class SimClr(LightningModule):
    def __init__(self, network: SmallNetwork) -> None:
        super().__init__()
        encoder, layers = network.layers[0], []
        for block in encoder.blocks:
            layers += [block.convolution, nn.MaxPool2d(2), block.norm, nn.ReLU()]
        self.network = nn.Sequential(*layers, nn.Flatten(), encoder.linear, *network.layers[1:])
        self.network.to(memory_format=torch.contiguous_format)
        self.head = nn.Sequential(nn.Linear(DIM, DIM), nn.BatchNorm1d(DIM), nn.ReLU(), nn.Linear(DIM, 64))

    def training_step(self, batch: Tensor, batch_idx: int) -> Tensor:
        return contrastive.matching_loss(self.head(self.network(batch.transpose(0, 1).flatten(0, 1))))

    def configure_optimizers(self) -> dict:
        optimizer = torch.optim.AdamW(self.parameters(), contrastive.LEARNING_RATE, weight_decay=0.05)
        steps = self.trainer.estimated_stepping_batches
        scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / contrastive.WARM_UP_STEPS, 1) * cosine_decay(step / steps)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def train(side: str, data_name: str) -> tuple[float, float]:
    """The seconds of training, and the accuracy of the features' cosine at the test pairs' median."""
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    importlib.import_module("torch._dynamo")
    split = build("data", compose_config(f"experiment={data_name}_pca")["data"], seed=0).split
    device = hardware.choose_device("auto", 1)
    torch.manual_seed(0)
    network = SmallNetwork(tuple(split.training.images.shape[1:]), mirror=False)
    thumbnails = network.thumbnails(as_pixels(split.training.images))
    twins = contrastive.DistortedTwins(thumbnails.to(device), mirror=False)
    size = len(next(iter(twins.train_dataloader()))) // 2

    started = time.perf_counter()
    if side == "textbook":
        module, pairs = SimClr(network), Twins(thumbnails)
        loader = DataLoader(pairs, size, sampler=RandomSampler(pairs, num_samples=size * contrastive.STEPS_AN_EPOCH))
        Trainer(max_epochs=EPOCHS, accelerator=device.type, devices=1, barebones=True).fit(module, loader)
        layers = module.network
    else:
        hardware.keep_freed_memory()
        options = {"max_epochs": EPOCHS, "precision": hardware.choose_precision("auto", device)}
        suite_side.fit(contrastive.ContrastiveTraining(network), twins, options, device, seed=0)
        layers = network.layers
    seconds = time.perf_counter() - started

    with torch.no_grad():
        features = layers.cpu().eval()(network.thumbnails(as_pixels(split.evaluation.images)))
    cosines = functional.cosine_similarity(*features[split.evaluation.pairs].unbind(dim=1))
    return seconds, ((cosines > cosines.median()) == split.evaluation.same).float().mean().item()


def measure() -> dict[str, float]:
    figures = {}
    for name in ("usps", "lfw"):
        for side in ("textbook", "suite"):
            with fresh_process() as process:
                seconds, accuracy = process.submit(train, side, name).result()
            figures |= {f"{name}, {side}: seconds": seconds, f"{name}, {side}: accuracy": accuracy}
        figures[f"{name}: speed-up"] = figures[f"{name}, textbook: seconds"] / seconds
    return figures
