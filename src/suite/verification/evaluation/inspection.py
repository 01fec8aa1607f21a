"""What lets users check a run on their own images by eye: sheets of pictures, and the evaluated pairs by name."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from suite.core.io.spreadsheets import as_text
from suite.verification.evaluation.judging import Decisions

CONTACT_SHEET = (6, 8)
WORST = (4, 3)
LONGEST_NAME = 44


def picture_sheets(verdicts: Decisions, training_images: Tensor) -> dict[str, Figure]:
    threshold = verdicts.calibration.threshold
    distances, same = verdicts.scored.distances, verdicts.scored.same
    sample = [(image, "") for image in training_images[: CONTACT_SHEET[0] * CONTACT_SHEET[1]]]
    sheets = {"contact_sheet": _sheet(sample, CONTACT_SHEET, 1.3, "Training images as the model sees them")}
    places = [(one.pairs, row) for one in verdicts.judged for row in range(len(one.distances))]
    for name, of_kind in (("false_accepts", ~same), ("false_rejects", same)):
        wrong = (of_kind & ((distances <= threshold) != same)).nonzero()[:, 0]
        worst = wrong[(distances[wrong] - threshold).abs().argsort(descending=True)][: WORST[0] * WORST[1]]
        pictures = []
        for index in worst.tolist():
            side, row = places[index]
            assert side.names is not None
            first, second = side.images[side.pairs[row]]
            caption = [f"distance {distances[index]:.3f}", *(name[-LONGEST_NAME:] for name in side.names[row])]
            pictures.append((torch.cat([first, torch.full_like(first[..., :2], 128), second], 2), "\n".join(caption)))
        title = f"The worst {name.replace('_', ' ')}: {len(wrong)} in {int(of_kind.sum())}, threshold {threshold:.3f}"
        sheets[name] = _sheet(pictures, WORST, 3.0, title)
    return sheets


def pair_tables(verdicts: Decisions, side: str) -> dict[str, str]:
    """A test side as a table that `suite.predict` takes, or a cross-validation with each pair's fold and verdict."""
    names = np.concatenate([np.asarray(one.pairs.names) for one in verdicts.judged]).tolist()
    columns: dict[str, Iterable] = {
        "first": (as_text(first) for first, _ in names),
        "second": (as_text(second) for _, second in names),
        "same": verdicts.scored.same.int().tolist(),
    }
    if len(verdicts.judged) == 1:
        return {f"{side}_pairs.csv": _table(columns)}
    columns["fold"] = [number + 1 for number, one in enumerate(verdicts.judged) for _ in range(len(one.distances))]
    columns["probability"] = (f"{value:.6g}" for value in verdicts.log_odds.sigmoid().tolist())
    columns["accepted"] = (verdicts.scored.distances <= verdicts.calibration.threshold).int().tolist()
    return {"cross_validation.csv": _table(columns)}


def _table(columns: dict[str, Iterable]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue()


def _sheet(pictures: Sequence[tuple[Tensor, str]], grid: tuple[int, int], width: float, title: str) -> Figure:
    """`pictures` are uint8, [channels, height, width], with their captions. `width` is one's, in inches."""
    columns, rows = grid[1], max(1, -(-len(pictures) // grid[1]))
    shape, caption = (pictures[0][0].shape, pictures[0][1]) if pictures else ((1, 0, 1), "")
    picture_height, title_height = width * min(shape[1] / shape[2], 2), 0.5
    row_height = picture_height + (0.5 if caption else 0.08)
    height = rows * row_height + title_height
    # Placed by hand, because a layout engine takes seconds for this many axes.
    figure = Figure(figsize=(columns * width, height))
    figure.suptitle(title, y=1 - 0.15 / height, fontsize=11)
    for number, (picture, caption) in enumerate(pictures):
        row, column = divmod(number, columns)
        bottom = (height - title_height - (row + 1) * row_height + 0.05) / height
        axes = figure.add_axes(((column + 0.03) / columns, bottom, 0.94 / columns, picture_height / height))
        axes.imshow(picture.expand(3, -1, -1).permute(1, 2, 0).numpy(), interpolation="nearest")
        axes.set_title(caption, fontsize=7, pad=3, parse_math=False)
        axes.set_axis_off()
    return figure
