"""Table I of Noroozi et al., "Virtual Adversarial Training for Semi-supervised Verification Tasks", in percent."""

Labeled = int | str

COLUMNS: dict[str, tuple[Labeled, ...]] = {
    "lfw": (110, 880, 1760, "all"),
    "sonof": (160, 640, 1280, "all"),
    "usps": (40, 160, 800, "all"),
}
RESOLUTIONS = {"lfw": "64x48", "sonof": "80x80", "usps": "16x16"}
# In the paper's order.
METHODS = {
    "pca": "PCA",
    "ddml": "DDML",
    "pseudo_label": "Pseudo-label",
    "ae_siamese": "Autoencoder-Siamese",
    "seven": "SEVEN",
    "vervat": "VerVAT",
}
ACCURACY: dict[str, dict[str, tuple[float | None, ...]]] = {
    "lfw": {
        "pca": (None, None, None, 64.5),
        "ddml": (51.5, 61.9, 64.8, 71.1),
        "pseudo_label": (52.0, 53.9, 57.9, 70.1),
        "ae_siamese": (55.1, 63.5, 64.2, 66.0),
        "seven": (61.2, 65.7, 67.0, 68.7),
        "vervat": (61.6, 68.6, 72.6, 73.5),
    },
    "sonof": {
        "pca": (None, None, None, 67.6),
        "ddml": (58.5, 72.5, 82.9, 86.1),
        "pseudo_label": (53.8, 63.2, 80.5, 84.5),
        "ae_siamese": (61.9, 70.4, 78.8, 82.1),
        "seven": (72.7, 79.3, 84.1, 85.3),
        "vervat": (82.9, 83.45, 85.6, 87.7),
    },
    "usps": {
        "pca": (None, None, None, 70.9),
        "ddml": (69.0, 75.7, 80.8, 92.7),
        "pseudo_label": (70.1, 57.9, 78.3, 93.3),
        "ae_siamese": (72.2, 77.6, 82.9, 93.0),
        "seven": (76.2, 80.2, 82.8, 93.1),
        "vervat": (78.2, 84.5, 84.9, 93.0),
    },
}
SUSPECTED_MISPRINT = ("usps", "pseudo_label", 160)


def published(data: str, method: str, labeled: Labeled) -> float | None:
    if method not in ACCURACY.get(data, {}) or labeled not in COLUMNS[data]:
        return None
    return ACCURACY[data][method][COLUMNS[data].index(labeled)]
