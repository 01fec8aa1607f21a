"""Weights & Biases: runs, reports and dashboards."""

import os


def default_project() -> str:
    return os.environ.get("WANDB_PROJECT") or "weak-label-suite"
