"""`logger=wandb`: one W&B run a job."""

import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import wandb

from suite.core.files import write_text
from suite.core.runs.record import Record
from suite.core.runs.tracking import RUN_ID, Tracker
from suite.core.wandb.connection import finish_run, start_run

LONGEST_TAG = 64


class WandbTracker(Tracker):
    run: wandb.Run

    def __init__(
        self, project: str, entity: str | None = None, group: str | None = None, tags: Sequence[str] = ()
    ) -> None:
        self.project = project
        self.entity = entity
        self.group = group
        self.tags = tags

    def start(self, record: Record, folder: Path) -> None:
        if not (folder / RUN_ID).exists():
            write_text(folder / RUN_ID, f"{record.run}-{secrets.token_hex(3)}")
        settings, config = record.settings, record.config
        tags = [*(settings[key] for key in ("family", "data.name", "method.name", "budget")), *self.tags]
        tags += os.environ.get("WANDB_TAGS", "").split(",")
        self.run = start_run(
            folder,
            id=(folder / RUN_ID).read_text(encoding="utf-8").strip(),
            resume="allow",
            project=self.project,
            entity=self.entity,
            group=self.group or config["study"] or folder.parent.name,
            job_type="train" if config["trial"] is None else "tune",
            name=f"{folder.parent.name}/{folder.name}",
            tags=[tag[:LONGEST_TAG] for tag in dict.fromkeys(tags) if tag],
            config=_config(record),
        )

    def log_epoch(self, point: Mapping[str, float]) -> None:
        # With the epoch as the step, the curves of a continued run join up.
        self.run.log(dict(point), step=int(point["epoch"]), commit=True)

    def log_result(self, record: Record, figures: Mapping[str, Path]) -> None:
        self.run.log(record.metrics | {f"figures/{name}": wandb.Image(str(path)) for name, path in figures.items()})
        facts = {f"facts/{name}": value for name, value in record.facts.items()}
        self.run.summary.update({**record.metrics, **facts, "seconds": record.seconds, "hardware": record.hardware})

    def finish(self, succeeded: bool) -> None:
        finish_run(self.run, succeeded)


def _config(record: Record) -> dict[str, Any]:
    """The settings, which hold no paths, nested again: W&B reads a dot as a level."""
    nested = {key: record.config[key] for key in ("experiment", "study", "trial")}
    nested |= {"run": record.run, "fingerprint": record.fingerprint, "code": record.code}
    for key, value in record.settings.items():
        *sections, name = key.split(".")
        level = nested
        for section in sections:
            level = level.setdefault(section, {})
        level[name] = value
    return nested
