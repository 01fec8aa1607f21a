"""Images that come from Python. They get the names that a folder would give them, and then meet the same rules."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch.utils.data import DataLoader, IterableDataset

from suite.core.errors import SuiteError

SAMPLE = 10_000
IMAGE_KEYS, LABEL_KEYS = ("image", "img"), ("label", "identity")


class InMemory:
    """`images` is an array, a list or a Dataset. Without `labels`, its items are `(image, label)`."""

    def __init__(self, images: Any, labels: Iterable[Any] | None) -> None:
        images = images.dataset if isinstance(images, DataLoader) else images
        if isinstance(images, str | bytes | os.PathLike | Mapping) or getattr(images, "ndim", 3) in (0, 2):
            raise SuiteError(
                "images= takes an array of [images, height, width], a list of images or a Dataset. "
                "Name a folder with data.root=FOLDER."
            )
        indexed = hasattr(images, "__len__") and not isinstance(images, pd.Series | Iterator | IterableDataset)
        self.items = images if indexed else list(images)
        if getattr(images, "ndim", 0) > 2 and len(images):
            _require_known_white(np.asarray(images[:SAMPLE]))
        # Images are decoded in threads, which a user's Dataset need not expect.
        self.lock = threading.Lock()
        count = len(self.items)
        labels = [_parts(self.items[row])[1] for row in range(count)] if labels is None else list(labels)
        if len(labels) != count:
            raise SuiteError(f"There are {count:,} images and {len(labels):,} labels. Give None for an unlabelled one.")
        self.rows = {f"{_folder(label)}{row:0{len(str(count))}}": row for row, label in enumerate(labels)}
        if not any("/" in name for name in self.rows):
            raise SuiteError("No image has a label. Give labels=, with one identity an image.")

    def named(self, names: Sequence[str]) -> "Chosen":
        return Chosen(self, [self.rows[name] for name in names])


class Chosen(Sequence[Any]):
    def __init__(self, whole: InMemory, rows: list[int]) -> None:
        self.whole = whole
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: Any) -> Any:
        with self.whole.lock:
            return _parts(self.whole.items[self.rows[position]])[0]


def _require_known_white(images: np.ndarray) -> None:
    """Each image is scaled by itself, now and when it is scored, which goes wrong on any other range."""
    least, most = float(images.min()), float(images.max())
    if not (most >= 4096 if images.dtype == np.uint16 else least >= 0 and most < 255.5):
        raise SuiteError(
            f"The images' values run from {least:g} to {most:g}. Scale them so that black is 0 and white 1."
        )


def _parts(item: Any) -> tuple[Any, Any]:
    if isinstance(item, Mapping):
        image, label = (next((item[key] for key in keys if key in item), None) for keys in (IMAGE_KEYS, LABEL_KEYS))
        return image, label
    is_labeled = isinstance(item, list) and len(item) == 2 and not isinstance(item[0], list)
    image, label, *_ = (*item, None) if isinstance(item, tuple) or is_labeled else (item, None)
    return image, label


def _folder(label: Any) -> str:
    label = label.tolist() if hasattr(label, "tolist") else label
    label = label[0] if isinstance(label, list) and len(label) == 1 else label
    if isinstance(label, list | tuple | dict):
        raise SuiteError(f"A label should be one name or number, and not {label}.")
    # scikit-learn marks the unlabelled with -1, and pandas with NaN. Beside names, NumPy turns either into text.
    if pd.isna(label) or str(label) in ("", "-1", "-1.0", "nan", "None", "<NA>"):
        return ""
    text = str(int(label) if isinstance(label, float) and label.is_integer() else label)
    return text.replace("%", "%25").replace("/", "%2F").replace("..", "%2E%2E") + "/"
