"""The models that may describe a spectrum: every pair of a signal's shape and a background's."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from suite.weak.spectrum.components import Component, Continuum, Resonance, Template, Templated
from suite.weak.spectrum.histogram import Histogram
from suite.weak.spectrum.likelihood import Model
from suite.weak.spectrum.shapes import BACKGROUNDS, PEAKS

# A model needs this many more bins than parameters.
LEAST_FREEDOM = 2
# The background under the peak is a hump or a dip at these ratios to its height this many widths away on both sides.
HUMP, DIP, BEND_WIDTHS = 2, 0.9, 4
# In parameters. A hump wins only where there is no other model.
HUMP_HANDICAP, DIP_HANDICAP = 1e9, 2


@dataclass(frozen=True)
class Shapes:
    """What may describe a spectrum. Further peaks are background, and have the kind of shape that the signal has."""

    position: float
    signal: Sequence[str] | Template = tuple(PEAKS)
    background: Sequence[str] | Template = tuple(BACKGROUNDS)
    peaking: Sequence[float] | Template = ()
    peaking_yield: tuple[float, float] | None = None

    @property
    def positions(self) -> list[float]:
        return [self.position, *([] if isinstance(self.peaking, Template) else self.peaking)]

    def models(self, histogram: Histogram, with_signal: bool = True) -> list[Model]:
        """Fitted, best first. The components are the signal, the smooth background and the peaking ones."""

        def signal(name: str) -> list[Component]:
            if isinstance(self.signal, Template):
                return [Templated(histogram, self.signal)]
            return [Resonance(histogram, PEAKS[name], histogram.peaks[0], self.position)]

        def background(name: str, peak_name: str) -> list[Component]:
            smooth = (
                Templated(histogram, self.background)
                if isinstance(self.background, Template)
                else Continuum(histogram, BACKGROUNDS[name])
            )
            if isinstance(self.peaking, Template):
                return [smooth, Templated(histogram, self.peaking)]
            others = zip(histogram.peaks[1:], self.peaking, strict=True)
            return [smooth, *(Resonance(histogram, PEAKS[peak_name], *other) for other in others)]

        peak_names = ["double_gauss"] if isinstance(self.signal, Template) else self.signal
        if not with_signal and len(self.positions) == 1:
            peak_names = peak_names[:1]
        names = [""] if isinstance(self.background, Template) else self.background
        models = (
            Model(histogram, signal(peak_name) * with_signal + background(name, peak_name), self.peaking_yield)
            for peak_name, name in product(peak_names, names)
            if name != "power" or histogram.low > 0
        )
        usable = np.isfinite(histogram.scales).all()
        fitted = [model.fit() for model in models if usable and model.freedom >= LEAST_FREEDOM]
        fitted = [model for model in fitted if np.isfinite(model.deviance)]
        for model in fitted:
            model.handicap += _bend_handicap(model, int(with_signal))
        return sorted(fitted, key=lambda model: model.akaike)


def _bend_handicap(model: Model, index: int) -> float:
    """A background that mirrors the peak trades events with it: it becomes the peak, or makes room for a wider one."""
    if not isinstance(model.components[index], Continuum):
        return 0
    histogram, peak = model.histogram, model.histogram.peaks[0]
    z = np.clip(peak.position + BEND_WIDTHS * peak.width * np.array([-1, 0, 1]), *histogram.edges[[0, -1]])
    below, middle, above = model.densities(z)[index]
    return HUMP_HANDICAP * (middle > HUMP * max(below, above)) + DIP_HANDICAP * (middle < DIP * min(below, above))
