"""How one job ended, as the terminal reports it."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Outcome:
    status: Literal["finished", "skipped", "failed"]
    folder: str  # empty if the job failed before it had one
    message: str
    summary: list[tuple[str, str]] = field(default_factory=list)
    error: Exception | None = field(default=None, compare=False)

    def text(self) -> str:
        lines = [*self.summary, ("Results", self.folder)]
        width = max(len(label) for label, _ in lines)
        return "\n".join(f"{label:{width}}  {text}" for label, text in lines)
