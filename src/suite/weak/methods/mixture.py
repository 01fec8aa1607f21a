"""The probability of an event's bin of z, as a mixture of the signal's and the background's."""

import torch
from torch import Tensor, nn
from torch.special import entr

from suite.weak.data.events import BinnedEvents, histogram

# No bin is taken to be purer than this share of the average, so one wrong event costs a finite amount.
IMPURITY = 1e-3
# Beyond this many bins, neighbours share a place on the tilt, whose cost would otherwise grow with their number.
TILT_PLACES = 32
LARGEST_EXPONENT = 30


class BinMixture(nn.Module):
    fractions: Tensor  # [bins]
    shares: Tensor  # [bins], p(k)
    signal_share: Tensor
    information: Tensor  # the mutual information of bin and class, in nats
    place_of_bin: Tensor  # [bins]
    places: Tensor  # [places], standardised z
    background_shares: Tensor  # [places]

    def __init__(self, events: BinnedEvents, bin_centres: Tensor) -> None:
        super().__init__()
        shares = events.bin_shares().double()
        mean = (shares @ events.fractions.double()).clamp(1e-9, 1 - 1e-4)
        fractions = events.fractions.double().clamp(IMPURITY * mean, 1 - IMPURITY * (1 - mean))
        mean = shares @ fractions
        information = entr(mean) + entr(1 - mean) - shares @ (entr(fractions) + entr(1 - fractions))

        count = min(len(shares), TILT_PLACES)
        place_of_bin = torch.arange(len(shares)) * count // len(shares)
        z = bin_centres - shares @ bin_centres
        z = z / (shares @ z.square()).sqrt().clamp(min=1e-30)
        buffers = {
            "fractions": fractions,
            "shares": shares,
            "signal_share": mean,
            "information": information.clamp(min=1e-12),
            "places": histogram(place_of_bin, z, count) / place_of_bin.bincount(),
            "background_shares": histogram(place_of_bin, shares * (1 - fractions) / (1 - mean), count),
        }
        for name, values in buffers.items():
            self.register_buffer(name, values.float())
        self.register_buffer("place_of_bin", place_of_bin)

    def ratios(self) -> tuple[Tensor, Tensor]:
        """p(k|signal) / p(k) and p(k|background) / p(k)."""
        return self.fractions / self.signal_share, (1 - self.fractions) / (1 - self.signal_share)

    def log_ratios(self) -> Tensor:
        """What knowing its bin adds to an event's logit."""
        return self.fractions.logit() - self.signal_share.logit()

    def importance(self) -> Tensor:
        """How often to draw a bin's events. A narrow peak holds few events and most of the gradient."""
        contrast = torch.sub(*self.ratios()).abs()
        return contrast + self.shares @ contrast + 1e-12

    def log_likelihood(self, logits: Tensor, tilts: Tensor, bins: Tensor) -> Tensor:
        """log p(k|x) / p(k). `logits` and `tilts` are [replicas, events]; p(k|background) is tilted by exp(tilt z)."""
        signal, background = (ratio[bins] for ratio in self.ratios())
        background = background * _slant(tilts * self.places[self.place_of_bin[bins]]) / self._tilted_total(tilts)
        return (logits.sigmoid() * signal + (-logits).sigmoid() * background + 1e-12).log()

    def _tilted_total(self, tilts: Tensor) -> Tensor:
        """The sum over places, as its tangent at `tilts`: the same gradient, with no backward pass over all places."""
        fixed, moments = tilts.detach(), torch.stack([self.background_shares, self.background_shares * self.places])
        with torch.autocast(tilts.device.type, enabled=False):
            total, slope = (moments @ _slant(fixed[:, None] * self.places[:, None])).unbind(dim=1)
        return total + slope * (tilts - fixed)


def _slant(exponents: Tensor) -> Tensor:
    return exponents.clamp_(-LARGEST_EXPONENT, LARGEST_EXPONENT).exp_()
