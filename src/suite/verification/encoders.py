"""The convolutional encoder of the paper's methods, and its mirror image."""

import math
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, Self

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from suite.core.errors import SuiteError
from suite.core.saved_model import Portable
from suite.verification.pretrained import PretrainedEncoder

# On a CPU, a convolution's output is made and pooled in pieces of this many values, which stay in the cache.
CACHED_VALUES = 1 << 22


class ForgetfulPooling(torch.autograd.Function):
    """2x2 max-pooling. PyTorch's own keeps its input for the backward pass, so no piece could reuse its memory."""

    @staticmethod
    def forward(context: Any, maps: Tensor) -> Tensor:
        pooled, winners = functional.max_pool2d(maps, 2, return_indices=True)
        context.save_for_backward(winners)
        context.shape = maps.shape
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        unread = torch.empty(context.shape, dtype=gradient.dtype, memory_format=torch.channels_last)
        return torch.ops.aten.max_pool2d_with_indices_backward(
            gradient, unread, 2, 2, 0, 1, False, *context.saved_tensors
        )


class ConvBlock(nn.Module):
    """3x3 convolution, max-pooling, batch norm, ReLU. Pooling first leaves the rest a quarter of the work."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        # Pooling after the norm would shift its outputs up by about this much, and learning suffers without it.
        nn.init.constant_(self.norm.bias, 0.5)

    def forward(self, maps: Tensor) -> Tensor:
        values = self.convolution.out_channels * len(maps) * maps.shape[2] * maps.shape[3]
        if maps.is_cpu and values > CACHED_VALUES:
            pieces = maps.chunk(math.ceil(values / CACHED_VALUES))
            pooled = torch.cat([ForgetfulPooling.apply(self.convolution(piece)) for piece in pieces])
        else:
            pooled = functional.max_pool2d(self.convolution(maps), 2)
        return self.norm(pooled).relu_()


class ConvEncoder(Portable):
    """Pixels in 0..1, [images, channels, height, width] -> float32 embeddings, [images, dim]."""

    def __init__(
        self,
        image_shape: tuple[int, int, int],
        channels: Annotated[list[PositiveInt], Field(min_length=1)],
        dim: PositiveInt,
        unit_length: bool = True,
        dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0,
    ) -> None:
        super().__init__(image_shape=image_shape, channels=channels, dim=dim, unit_length=unit_length, dropout=dropout)
        self.image_shape, self.channels, self.dim, self.unit_length = image_shape, channels, dim, unit_length
        colours, height, width = image_shape
        self.map_size = (height >> len(channels), width >> len(channels))
        if 0 in self.map_size:
            raise SuiteError(f"encoder.channels={channels} halves a {height}x{width} image more often than it can.")
        self.blocks = nn.Sequential(*(ConvBlock(*widths) for widths in pairwise([colours, *channels])))
        self.dropout = nn.Dropout(dropout)
        self.linear = nn.Linear(channels[-1] * math.prod(self.map_size), dim)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        features = self.dropout(self.blocks(images).permute(0, 2, 3, 1).flatten(1))
        embeddings = self.linear(features).to(self.linear.weight.dtype)
        return functional.normalize(embeddings) if self.unit_length else embeddings


class DecoderLayout(NamedTuple):
    image_shape: tuple[int, ...]
    dim: int
    channels: list[int]
    map_size: tuple[int, ...]

    @classmethod
    def declared_by(cls, encoder: nn.Module) -> Self | None:
        if not isinstance(encoder, ConvEncoder | PretrainedEncoder):
            return None
        return cls(tuple(encoder.image_shape), encoder.dim, encoder.channels, encoder.map_size)

    @classmethod
    @torch.no_grad()
    def measured(cls, encoder: nn.Module, images: Tensor) -> Self:
        """Two blocks, for an encoder whose layers are unknown."""
        shape = (1, 1, *images.shape[1:])[-3:]
        return cls(shape, encoder(images).shape[1], [16, 32], tuple(max(side >> 2, 1) for side in shape[1:]))


class Decoder(nn.Module):
    """An encoder's layers in reverse, with transposed convolutions in place of convolution and pooling."""

    def __init__(self, encoder: ConvEncoder | PretrainedEncoder | DecoderLayout) -> None:
        super().__init__()
        colours, *self.image_size = encoder.image_shape
        self.map_shape = (*encoder.map_size, encoder.channels[-1])
        self.linear = nn.Linear(encoder.dim, math.prod(self.map_shape))
        self.blocks = nn.Sequential()
        for inputs, outputs in pairwise([*reversed(encoder.channels), colours]):
            self.blocks += nn.Sequential(
                nn.BatchNorm2d(inputs), nn.ReLU(True), nn.ConvTranspose2d(inputs, outputs, 4, 2, 1)
            )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, embeddings: Tensor) -> Tensor:
        maps = self.linear(embeddings).unflatten(1, self.map_shape).permute(0, 3, 1, 2)
        images = self.blocks(maps).to(embeddings.dtype).sigmoid()
        # Pooling drops the last row or column of an odd size.
        return images if list(images.shape[2:]) == self.image_size else functional.interpolate(images, self.image_size)
