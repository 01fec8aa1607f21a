"""A report's tables and figures as one W&B run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import wandb

from suite.core.report.output import free_name
from suite.core.report.section import Section
from suite.core.wandb.connection import finish_run, start_run


def log_report(
    sections: list[Section], figures: Mapping[str, Path], folder: Path, project: str, entity: str | None
) -> None:
    tables: dict[str, wandb.Table] = {}
    for table in (table for section in sections for table in section.tables):
        rows = [list(map(str, row)) for row in table.rows]
        tables[free_name(table.name, tables)] = wandb.Table(columns=list(table.header), data=rows)
    content: dict[str, Any] = {f"tables/{name}": table for name, table in tables.items()}
    content |= {f"report/{name}": wandb.Image(str(path)) for name, path in figures.items()}
    run = start_run(folder, project=project, entity=entity, job_type="report", name=f"report/{folder.resolve().name}")
    succeeded = False
    try:
        run.log(content)
        succeeded = True
    finally:
        finish_run(run, succeeded)
