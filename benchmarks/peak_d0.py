"""The LHCb D0 yield of `data.peak`, beside unbinned fits that share no code with it.

python -m benchmarks.peak_d0 D0KpiData.csv.gz
"""

import sys

import numpy as np
import pandas as pd
from iminuit import Minuit
from iminuit.cost import ExtendedUnbinnedNLL
from scipy import stats

from suite.weak.io.reading import Request
from suite.weak.spectrum.known_peak import KnownPeak

# The sample thins out in the last half MeV at either end.
LOW, HIGH = 1816, 1914


def two_gaussians(mass, signal, background, mean, width, ratio, share, slope):
    parts = [stats.norm(mean, width), stats.norm(mean, ratio * width)]
    inside = np.dot([1 - share, share], [part.cdf(HIGH) - part.cdf(LOW) for part in parts])
    peak = np.dot([1 - share, share], [part.pdf(mass) for part in parts]) / inside
    falling = slope * np.exp(-slope * (mass - LOW)) / -np.expm1(-slope * (HIGH - LOW))
    return signal + background, signal * peak + background * falling


def main() -> None:
    mass = pd.read_csv(sys.argv[1])["mass"].to_numpy()
    ours = KnownPeak(Request("mass"), 1865).fit(mass, np.ones(len(mass)), None).yields().signal
    print(f"data.peak=1865: {ours.value:,.0f} ± {ours.error:,.0f}")
    cost = ExtendedUnbinnedNLL(mass[(mass > LOW) & (mass < HIGH)], two_gaussians)
    for title, share in (("One Gaussian", 0), ("Two Gaussians", 0.3)):
        minuit = Minuit(cost, 20_000, 65_000, 1865, 7, 1.8, share, 1e-3)
        minuit.limits["ratio", "share"] = (1, 5), (0, 1)
        minuit.fixed["ratio", "share"] = not share
        minuit.tol, minuit.strategy = 0.001, 2
        assert minuit.migrad().hesse().valid
        print(f"{title} on an exponential, unbinned: {minuit.values[0]:,.0f} ± {minuit.errors[0]:,.0f}")


if __name__ == "__main__":
    main()
