"""The spectrum of z: the fit of a known peak, its yields after cuts, and how spectra are drawn."""
