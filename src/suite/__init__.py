"""Learning from few or weak labels."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import nn

__version__ = "0.2.0"


def load(run_dir: str | Path) -> nn.Module:
    """The model of a finished run, on the CPU and in evaluation mode."""
    from suite.core.saved_model import load_model

    return load_model(Path(run_dir))
