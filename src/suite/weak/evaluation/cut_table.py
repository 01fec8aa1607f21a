"""The table of yields after cuts, as a run and a report write it."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

Lines = list[tuple[str, str]]
CUT_HEADER = [
    "Score from",
    "Kept",
    "Signal",
    "Background",
    "Purity",
    "Purity under the peak",
    "S/sqrt(S+B)",
    "Fit's p",
    "",
]


def with_error(value: float, error: float, unit: str = "") -> str:
    """To the second digit of the error, and at least to whole events."""
    if not 0 < error < math.inf:
        return f"{value:.4g}{unit}"
    digits = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:,.{digits}f} ± {error:,.{digits}f}{unit}" if digits < 7 else f"{value:.3g} ± {error:.2g}{unit}"


def cut_cells(row: Mapping[str, Any]) -> list[str]:
    """Under `CUT_HEADER`."""
    return [
        str(row["score"]) if row["score"] else "no cut",
        f"{row['kept']:.0%}" if row["kept"] > 0.03 else f"{row['kept']:.1%}",
        *(with_error(row[name], row[f"{name}_error"]) for name in ("signal", "background")),
        *(with_error(100 * row[name], 100 * row[f"{name}_error"], "%") for name in ("purity", "peak_purity")),
        f"{row['expected_significance']:,.1f}"
        if row["expected_significance"] >= 1
        else f"{row['expected_significance']:.2g}",
        f"{row['p_value']:.2g}",
        "best" if row["best"] else row.get("doubt", ""),
    ]


def cuts_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def cut_lines(rows: Sequence[Mapping[str, Any]], window: Sequence[float], z: str) -> Lines:
    grid = [CUT_HEADER, *map(cut_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    header, *body = ("  ".join(map(str.rjust, cells, widths)).rstrip() for cells in grid)
    note = f"under the peak is {z} {window[0]:.6g} to {window[1]:.6g}; S/sqrt(S+B) is expected there"
    return [("Cuts", header), *(("", line) for line in body), ("", note)]
