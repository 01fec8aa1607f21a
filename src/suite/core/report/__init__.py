"""From records to tables and figures. Nothing here imports PyTorch.

A family's `report` package provides `sections.sections(records) -> list[Section]`, which gets that family's runs of
every status except tuning trials, and `dashboard.PANELS`, a `suite.core.wandb.panels.Dashboard`.
"""
