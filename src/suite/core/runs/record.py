"""What a run leaves in its folder, and the format of `result.json`. Reports read nothing else."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from suite.core.errors import SuiteError
from suite.core.files import require_format, write_json

FORMAT = 1
RESULT = "result.json"
# A record without metrics, which stands in the folder from a run's start until its result replaces it.
PENDING = "pending.json"
NOT_ENOUGH_DATA = "not enough data"


@dataclass
class Record:
    run: str  # hash of `settings`, `fingerprint` and `method_source`
    status: Literal["finished", "unfinished", "failed"]
    config: dict[str, Any]  # the whole resolved config
    settings: dict[str, Any]  # the values that affect the result, under dotted keys
    fingerprint: str  # hash of the data's content; empty if the data could not be read
    method_source: str  # the method's revision, or a hash of its source file
    code: str  # the package's version and a hash of its source
    metrics: dict[str, float] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)  # metric -> why it has no value
    replicas: dict[str, list[float]] = field(default_factory=dict)  # metric -> each network's value
    curves: dict[str, Any] = field(default_factory=dict)  # short (nested) lists that a report draws
    facts: dict[str, Any] = field(default_factory=dict)  # about the data and the fitted model
    summary: list[tuple[str, str]] = field(default_factory=list)  # as printed, and printed again when skipped
    seconds: float = 0.0
    hardware: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    error: str = ""

    @property
    def is_trial(self) -> bool:
        """Of a hyper-parameter search."""
        return self.config.get("trial") is not None

    def write(self, folder: Path) -> None:
        finished = self.status == "finished"
        write_json(folder / (RESULT if finished else PENDING), {"format": FORMAT, **asdict(self)})
        if finished:
            (folder / PENDING).unlink(missing_ok=True)


def read_record(path: Path) -> Record:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        require_format(content.pop("format"), FORMAT, path)
        return Record(**content)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SuiteError(f"{path} is damaged, or is not a record of this suite ({error}).") from error
