"""The names under which saved models and settings store classes. A class keeps its first name wherever it moves."""

# Stored name -> where the class is today. A class that has never moved needs no entry.
MOVED = {
    "suite.core.tracking.Tracker": "suite.core.runs.tracking.Tracker",
    "suite.core.wandb_tracker.WandbTracker": "suite.core.wandb.tracker.WandbTracker",
    "suite.verification.data.user.images.UserImages": "suite.verification.data.user.data_set.UserImages",
    "suite.verification.fusion.fisher.FisherVectors": "suite.verification.fusion.representations.fisher.FisherVectors",
    "suite.verification.fusion.network.SmallNetwork": "suite.verification.fusion.representations.network.SmallNetwork",
    "suite.verification.fusion.diffusion.Diffusion": "suite.verification.fusion.representations.diffusion.Diffusion",
    "suite.weak.data.table.EventTable": "suite.weak.data.user_events.EventTable",
}
_STORED = {today: stored for stored, today in MOVED.items()}


def current_name(stored: str) -> str:
    return _renamed(stored, MOVED)


def stored_name(current: str) -> str:
    return _renamed(current, _STORED)


def _renamed(name: str, table: dict[str, str]) -> str:
    """A config writes a dot before the class, and a saved model a colon."""
    module, _, inner = table.get(name.replace(":", "."), "").rpartition(".")
    return f"{module}{':' if ':' in name else '.'}{inner}" if module else name
