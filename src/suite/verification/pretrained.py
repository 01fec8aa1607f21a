"""A frozen image model from Hugging Face as the encoder, under a small trained head."""

import hashlib
import json
import re
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from suite.core.errors import SettingError, SuiteError
from suite.core.saved_model import Portable

# These are built from their config alone. Some others fetch a backbone that the config names, and a saved model
# must not be able to start a download.
ARCHITECTURES = ("beit", "convnext", "convnextv2", "deit", "dinov2", "dinov2_with_registers", "resnet", "swin", "vit")
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
CPU_IMAGES_A_PASS, GPU_IMAGES_A_PASS = 8, 128
MOST_REMEMBERED_VALUES = 1 << 26


class Backbone(Portable):
    """Pixels in 0..1, grey or colour and of any size -> [images, feature_dim]. It never trains."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, config: dict[str, Any], size: int, image_mean: list[float], image_std: list[float]) -> None:
        super().__init__(config=config, size=size, image_mean=image_mean, image_std=image_std)
        _require_known(config["model_type"])
        library = _transformers()
        # An attention or expert implementation can name code on the hub.
        plain = {key: value for key, value in config.items() if not key.startswith("_") and "implementation" not in key}
        settings = library.AutoConfig.for_model(**plain)
        self.network = library.AutoModel.from_config(settings, dtype=torch.float32, trust_remote_code=False)
        self.size = size
        self.register_buffer("mean", torch.tensor(image_mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("deviation", torch.tensor(image_std).view(-1, 1, 1), persistent=False)
        self.remembered: dict[bytes, Tensor] | None = None
        self.eval().requires_grad_(False)
        self.feature_dim = self._pooled(torch.zeros(1, 3, size, size)).shape[1]

    def train(self, mode: bool = True) -> "Backbone":
        return super().train(False)

    def forward(self, pixels: Tensor) -> Tensor:
        is_stored = pixels.is_cpu and not pixels.requires_grad and torch.equal((pixels * 255).round() / 255, pixels)
        if self.remembered is None or not is_stored:
            return self._computed(pixels)
        # A run shows the network the same images in every epoch and fold, and on a CPU it is nearly all of the cost.
        known = self.remembered
        if len(known) * self.feature_dim > MOST_REMEMBERED_VALUES:
            known.clear()
        keys = [hashlib.sha256(image.numpy().tobytes()).digest() + bytes(str(image.shape), "ascii") for image in pixels]
        if new := {key: row for row, key in enumerate(keys) if key not in known}:
            with torch.autocast("cpu", enabled=False):
                known.update(zip(new, self._computed(pixels[list(new.values())]), strict=True))
        return torch.stack([known[key] for key in keys])

    def _computed(self, pixels: Tensor) -> Tensor:
        pieces = pixels.split(CPU_IMAGES_A_PASS if pixels.is_cpu else GPU_IMAGES_A_PASS)
        if pixels.requires_grad:
            # VAT differentiates by the pixels, and a whole batch's activations would take many gigabytes.
            return torch.cat([checkpoint(self._pooled, piece, use_reentrant=False) for piece in pieces])
        return torch.cat([self._pooled(piece) for piece in pieces])

    def _pooled(self, pixels: Tensor) -> Tensor:
        resized = functional.interpolate(pixels.float(), (self.size, self.size), mode="bilinear", antialias=True)
        # Not the model's own pooler, whose weights many checkpoints lack.
        hidden = self.network(pixel_values=(resized - self.mean) / self.deviation).last_hidden_state.float()
        return hidden.mean(dim=(2, 3)) if hidden.ndim == 4 else torch.cat([hidden[:, 0], hidden.mean(dim=1)], dim=1)


class PretrainedEncoder(Portable):
    """Stands wherever a `ConvEncoder` does. `channels` only shapes the decoder of the methods that have one."""

    def __init__(
        self, backbone: Backbone, image_shape: tuple[int, int, int], channels: list[int], dim: int, unit_length: bool
    ) -> None:
        super().__init__(
            backbone=backbone, image_shape=image_shape, channels=channels, dim=dim, unit_length=unit_length
        )
        self.backbone, self.feature_dim = backbone, backbone.feature_dim
        self.image_shape, self.channels, self.dim, self.unit_length = image_shape, channels, dim, unit_length
        self.map_size = tuple(max(side >> len(channels), 1) for side in image_shape[1:])
        self.norm = nn.BatchNorm1d(self.feature_dim, affine=False)
        self.linear = nn.Linear(self.feature_dim, dim, bias=False)
        # So training starts from the backbone's own distances.
        nn.init.orthogonal_(self.linear.weight)

    def features(self, pixels: Tensor) -> Tensor:
        return self.backbone(pixels)

    def forward(self, images: Tensor) -> Tensor:
        embeddings = self.linear(self.norm(self.features(images))).float()
        return functional.normalize(embeddings) if self.unit_length else embeddings / self.dim**0.5


class OnFeatures(Portable):
    """An embedder that was fitted on an encoder's features, as on images of one pixel with many channels."""

    def __init__(self, encoder: PretrainedEncoder, embedder: Portable | None = None) -> None:
        super().__init__(encoder=encoder, embedder=embedder)
        self.encoder, self.embedder = encoder, embedder or nn.Identity()

    def forward(self, images: Tensor) -> Tensor:
        return self.embedder(self.encoder.features(images)[:, :, None, None])


def public_name(model: object) -> str:
    """A folder counts by its weights and configs, wherever it lies. A name on the hub stands for its own."""
    folder = Path(str(model)).expanduser()
    if not folder.is_dir():
        # A path that leads nowhere is recorded with its failed run.
        return str(model) if HUB_NAME.fullmatch(str(model)) else folder.name
    hashes = []
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("*config.json")]):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return f"weights-{hashlib.sha256(' '.join(hashes).encode()).hexdigest()[:12]}"


class PretrainedSource:
    """`encoder=pretrained`. Only this class downloads, and it is not `Portable`, so no saved model can name it."""

    by_content: ClassVar = {"model": public_name}

    def __init__(
        self,
        image_shape: tuple[int, int, int],
        model: str,
        size: Annotated[int, Field(ge=16, le=1024)] = 224,
        channels: Annotated[list[PositiveInt], Field(min_length=1)] = [16, 32, 64],  # noqa: B006
        dim: PositiveInt = 256,
        unit_length: bool = True,
    ) -> None:
        folder = Path(model).expanduser()
        self.model, self.title = (str(folder), folder.resolve().name) if folder.is_dir() else (model, model)
        self.size = size
        self.head = (image_shape, channels, dim, unit_length)

    def load(self) -> PretrainedEncoder:
        # Whether or not the backbone is at hand already, the head gets the same random numbers.
        with torch.random.fork_rng([]):
            backbone = _fetch(self.model, self.size, public_name(self.model))
        return PretrainedEncoder(backbone, *self.head)


@lru_cache(maxsize=1)
def _fetch(model: str, size: int, content: str) -> Backbone:
    """Cached, so that a run's folds share the remembered features. `content` tells an edited folder apart."""
    library = _transformers()
    try:
        if not (declared := library.PreTrainedConfig.get_config_dict(model)[0]):
            raise OSError("it holds no config.json")
        _require_known(declared.get("model_type", model))
        network = library.AutoModel.from_pretrained(model, trust_remote_code=False, use_safetensors=True)
        scaling = library.utils.cached_file(
            model, "preprocessor_config.json", _raise_exceptions_for_missing_entries=False
        )
    except (OSError, ValueError) as error:
        raise SuiteError(f"Cannot load encoder.model={model}: {str(error).splitlines()[0]}") from error
    given = json.loads(Path(scaling).read_bytes()) if scaling else {}
    settings = {
        key: value
        for key, value in json.loads(network.config.to_json_string()).items()
        if "label" not in key and key != "_name_or_path"
    }
    try:
        backbone = Backbone(settings, size, *(given.get(key) or usual for key, usual in IMAGENET.items()))
    except ValueError as error:
        raise SettingError(f"encoder.size={size} does not suit {model}: {error}") from error
    backbone.network.load_state_dict(network.state_dict())
    backbone.remembered = {}
    return backbone


def _require_known(architecture: str) -> None:
    if architecture not in ARCHITECTURES:
        raise SuiteError(f"'{architecture}' is not one of the supported image models: {', '.join(ARCHITECTURES)}.")


def _transformers() -> ModuleType:
    try:
        import transformers
    except ImportError as error:
        raise SuiteError("A pretrained encoder needs an extra: pip install 'weak-label-suite[pretrained]'") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
