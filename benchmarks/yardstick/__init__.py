"""The default weak classifier against boosted trees, on real and generated event tables."""
