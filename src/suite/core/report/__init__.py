"""From records to tables and figures. Nothing here imports PyTorch.

A family provides `suite.<family>.report.sections(records) -> list[Section]`, which gets that family's runs of every
status except tuning trials, and `suite.<family>.dashboard.PANELS`, a `suite.core.report.panels.Dashboard`.
"""
