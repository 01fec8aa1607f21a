"""The probability of an event's bin of z, as a mixture of the signal's and the background's."""

import torch
from torch import Tensor, nn
from torch.special import entr

from suite.weak.data.events import BinnedEvents, histogram

# No bin is taken to be purer than this share of the average, so one wrong event costs a finite amount.
IMPURITY = 1e-3
# Groups with nearly the same fraction say the same of an event, so they are pooled into no more bins than this.
POOLS = 32
# A class's tilt is in units of its own width in z, but of no less than this share of all events' width.
NARROWEST = 0.25
LARGEST_TILT, TILT_STEPS = 8, 16


class BinMixture(nn.Module):
    """Arrays of both classes have the signal first. Each class's spectrum may be tilted by exp(tilt z)."""

    pool_of: Tensor  # [the events' bins or groups] -> bin
    fractions: Tensor  # [bins]
    reliability: Tensor  # [bins], 1 for an exact fraction and 0 for one that says nothing
    shares: Tensor  # [bins], p(k)
    signal_share: Tensor
    information: Tensor  # the mutual information of bin and class, in nats
    ratios: Tensor  # [2, bins], p(k|class) / p(k)
    places: Tensor  # [2, bins], z, standardised in each class
    cumulants: Tensor  # [3, 2 * tabulated tilts]: the logarithm of a tilted spectrum's sum, and two derivatives

    def __init__(self, events: BinnedEvents, bin_centres: Tensor) -> None:
        super().__init__()
        shares = events.bin_shares().double()
        fractions, reliability = _believed(events, shares)
        pool_of = torch.arange(len(shares))
        if not events.ordered:
            pool_of = _pools(fractions, shares)
            pooled = histogram(pool_of, shares, POOLS)
            fractions, reliability = (
                histogram(pool_of, shares * values, POOLS) / pooled.clamp(min=1e-30)
                for values in (fractions, reliability)
            )
            shares, bin_centres = pooled, torch.zeros_like(pooled)
        mean = (shares @ fractions).clamp(1e-9, 1 - 1e-4)
        fractions = fractions.clamp(IMPURITY * mean, 1 - IMPURITY * (1 - mean))
        mean = shares @ fractions
        information = entr(mean) + entr(1 - mean) - shares @ (entr(fractions) + entr(1 - fractions))
        ratios = torch.stack([fractions / mean, (1 - fractions) / (1 - mean)])

        spectra, z = shares * ratios, bin_centres.double() - shares @ bin_centres.double()
        z = z / (shares @ z.square()).sqrt().clamp(min=1e-30)
        z = z - (spectra @ z)[:, None]
        places = z / (spectra * z.square()).sum(dim=1, keepdim=True).sqrt().clamp(min=NARROWEST)
        buffers = {
            "fractions": fractions,
            "reliability": reliability,
            "shares": shares,
            "signal_share": mean,
            "information": information.clamp(min=1e-12),
            "ratios": ratios,
            "places": places,
            "cumulants": _cumulants(spectra, places),
        }
        for name, values in buffers.items():
            self.register_buffer(name, values.float())
        self.register_buffer("pool_of", pool_of)

    def log_ratios(self) -> Tensor:
        """What knowing its bin adds to an event's logit."""
        return self.fractions.logit() - self.signal_share.logit()

    def importance(self) -> Tensor:
        """How often to draw a bin's events. A narrow peak holds few events and most of the gradient."""
        contrast = torch.sub(*self.ratios).abs()
        return contrast + self.shares @ contrast + 1e-12

    def tilted_ratios(self, tilts: Tensor, bins: Tensor) -> Tensor:
        """p(k|class, x) / p(k). It and `tilts` are [..., 2, events]."""
        tilts = tilts.clamp(-LARGEST_TILT, LARGEST_TILT)
        # The sum over all bins comes from the nearest tabulated tilt, so its cost does not grow with their number.
        nearest = (tilts.detach() * TILT_STEPS).round()
        centres = torch.arange(2, device=tilts.device)[:, None] * (2 * LARGEST_TILT * TILT_STEPS + 1)
        cells = nearest.long() + (centres + LARGEST_TILT * TILT_STEPS)
        total, slope, bend = (row.take(cells) for row in self.cumulants)
        rest = tilts - nearest / TILT_STEPS
        exponents = tilts * self.places[:, bins] - total - rest * (slope + bend / 2 * rest)
        return self.ratios[:, bins] * exponents.clamp(-30, 30).exp()

    def log_likelihood(self, logits: Tensor, tilts: Tensor | None, bins: Tensor) -> Tensor:
        """log p(k|x) / p(k). `logits` is [replicas, events]."""
        signal, background = (self.ratios[:, bins] if tilts is None else self.tilted_ratios(tilts, bins)).unbind(dim=-2)
        return (logits.sigmoid() * signal + (-logits).sigmoid() * background + 1e-12).log()


def _believed(events: BinnedEvents, shares: Tensor) -> tuple[Tensor, Tensor]:
    """A fraction is drawn towards the mean of all, as far as its error exceeds their spread."""
    fractions = events.fractions.double()
    if events.fraction_errors is None:
        return fractions, torch.ones_like(fractions)
    variances = events.fraction_errors.double().square()
    weights = shares / (variances + (shares @ (fractions - shares @ fractions).square()).clamp(min=1e-30))
    mean = weights @ fractions / weights.sum()
    spread = (weights @ (fractions - mean).square() / weights.sum()).clamp(min=1e-30)
    reliability = spread / (spread + variances)
    return mean + reliability * (fractions - mean), reliability


def _pools(fractions: Tensor, shares: Tensor) -> Tensor:
    """Equal steps of the fraction, and of the share of events below it, count alike. Equal fractions share a pool."""
    values, places = fractions.unique(return_inverse=True)
    if len(values) <= POOLS:
        return places
    below = histogram(places, shares, len(values)).cumsum(dim=0)
    steps = (below + (values - values[0]) / (values[-1] - values[0])) / 2
    return (steps * POOLS).long().clamp(max=POOLS - 1)[places]


def _cumulants(spectra: Tensor, places: Tensor) -> Tensor:
    tilts = torch.linspace(-LARGEST_TILT, LARGEST_TILT, 2 * LARGEST_TILT * TILT_STEPS + 1).double()
    z = places[:, None]
    exponents = tilts[:, None] * z + spectra[:, None].log()
    tilted = exponents.softmax(dim=2)
    mean = (tilted * z).sum(dim=2)
    return torch.stack([exponents.logsumexp(dim=2), mean, (tilted * z.square()).sum(dim=2) - mean.square()]).flatten(1)
