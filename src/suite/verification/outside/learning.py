"""Learning a subject from training images, with limits that new identities of that subject stay within."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from suite.verification.data.pairs import as_pixels
from suite.verification.io.blank import is_blank
from suite.verification.outside.appearance import CELLS, DIRECTIONS, FROM_AFAR, LONGEST_SIDE, appearance
from suite.verification.outside.subject import Subject

FEWEST_IMAGES, MOST_IMAGES, CLUTTER_IMAGES = 8, 2000, 500
IMAGES_A_PASS = 64
GROUPS = 8
LAYOUT = CELLS * CELLS * DIRECTIONS
# However uniform the training images are, another scanner or resolution moves an image by about this much.
LEAST_SPREAD, LEAST_SPREAD_OF_LAYOUT, LEAST_WAY_TO_CLUTTER = 0.1, 0.005, 0.35
# Each limit lies this many standard deviations above left-out images' mean, and then by two margins: a fixed one, and
# one that shrinks with the root of the number of images, since a few of them show too little of a subject's variety.
DEVIATIONS, MARGINS, MARGINS_FOR_FEW = 3.2, (0, 0, 0.25), (0.6, 1.5, 0)


def learn_subject(images: Tensor, ink: bool) -> Subject | None:
    """From stored images in random order. None if they are too few or too small to tell."""
    shown = [row for row, image in enumerate(images[:MOST_IMAGES].cpu().numpy()) if not is_blank(image)]
    if len(shown) < FEWEST_IMAGES or min(images.shape[2:]) < FROM_AFAR:
        return None
    own = torch.cat([appearance(as_pixels(images[rows].cpu())) for rows in torch.tensor(shown).split(IMAGES_A_PASS)])
    clutter = _clutter(*(min(side, LONGEST_SIDE) for side in images.shape[2:]), ink)
    groups = _look_alike_groups(own)
    left_out = torch.cat(
        [_fit(own[groups != group], clutter).strangeness(own[groups == group]) for group in groups.unique()]
    )
    subject = _fit(own, clutter)
    margins = torch.tensor(MARGINS) + torch.tensor(MARGINS_FOR_FEW) / len(own) ** 0.5
    subject.limits.copy_(left_out.mean(dim=0) + DEVIATIONS * left_out.std(dim=0) + margins)
    subject.limits[1].clamp_(min=LEAST_WAY_TO_CLUTTER)
    return subject


def _look_alike_groups(features: Tensor) -> Tensor:
    """By k-means on the layout. They stand in for identities, which most images lack, so a left-out group is new."""
    layouts, count = features[:, -LAYOUT:], min(GROUPS, len(features) // 3)
    centres = layouts[:count]
    for _ in range(10):
        groups = torch.cdist(layouts, centres).argmin(dim=1)
        members = functional.one_hot(groups, count).float()
        centres = members.T @ layouts / members.sum(dim=0).clamp(min=1)[:, None]
    # Leaving a group out must leave a spread to measure.
    return groups if len(groups) - groups.bincount().max() >= 3 else torch.arange(len(groups)) % count


def _fit(own: Tensor, clutter: Tensor) -> Subject:
    subject, least = Subject(own.shape[1]), torch.full(own.shape[1:], LEAST_SPREAD)
    least[-LAYOUT:] = LEAST_SPREAD_OF_LAYOUT
    for row, features in enumerate((own, clutter)):
        subject.centres[row] = features.mean(dim=0)
        spread = features.std(dim=0)
        spread = spread.maximum(least) + 0.1 * spread.mean()
        factor = torch.linalg.cholesky(_shrunk(torch.cov((features / spread).T), len(features)))
        subject.whitenings[row] = torch.linalg.solve_triangular(factor, torch.diag(1 / spread), upper=False).T
    # Fisher's discriminant, in which the training images' own spread counts most.
    spread, gap = ((own.var(dim=0) + clutter.var(dim=0)) / 2).sqrt() + 1e-6, clutter.mean(dim=0) - own.mean(dim=0)
    pooled = 0.75 * torch.cov((own / spread).T) + 0.25 * torch.cov((clutter / spread).T)
    direction = torch.linalg.solve(_shrunk(pooled, 4 * len(own)), gap / spread) / spread
    subject.towards_clutter.copy_(direction / (gap @ direction))
    return subject


def _shrunk(correlations: Tensor, samples: int) -> Tensor:
    return correlations.lerp(torch.eye(len(correlations)), len(correlations) / (len(correlations) + samples))


@cache
def _clutter(height: int, width: int, ink: bool) -> Tensor:
    """The appearance of random pictures, from white noise to soft clouds and sharp blots."""
    rng = np.random.default_rng(0)
    ranges = (-0.6, 0.6), (0, 2.5), (-1.5, 1), (-1, 1)
    stretch, slope, gain, level = (rng.uniform(low, high, (CLUTTER_IMAGES, 1, 1)) for low, high in ranges)
    # Twice the size, so that a picture does not wrap around.
    down, across = np.fft.fftfreq(2 * height)[:, None] * np.exp(stretch), np.fft.rfftfreq(2 * width) / np.exp(stretch)
    amplitudes = (np.hypot(down, across) + 0.5 / max(height, width)) ** -slope
    spectra = amplitudes * (rng.normal(size=amplitudes.shape) + 1j * rng.normal(size=amplitudes.shape))
    fields = np.fft.irfft2(spectra)[:, :height, :width]
    fields = (fields - fields.mean((1, 2), keepdims=True)) / fields.std((1, 2), keepdims=True)
    pictures = np.tanh(np.exp(gain) * (fields - level))
    if ink:
        pictures = np.maximum(pictures, np.median(pictures, axis=(1, 2), keepdims=True))
    return appearance(torch.from_numpy(pictures[:, None]).float())
