"""Starting and ending a W&B run without ever waiting at a prompt."""

import shlex
import sys
from pathlib import Path
from typing import Any

import wandb
from tqdm import tqdm

from suite.core.errors import SuiteError


def logged_in() -> bool:
    return wandb.login(prompt=False, verify=False)


def start_run(folder: Path, **options: Any) -> wandb.Run:
    """`options` are those of `wandb.init`. W&B keeps its own files in `folder`/wandb."""
    # The command line, the console and the repository would give away the user's paths and code.
    settings = wandb.Settings(silent=True, console="off", disable_git=True, save_code=False, x_disable_meta=True)
    try:
        mode: Any = wandb.setup().settings.mode
        if mode == "online" and not logged_in():
            mode = "offline"
        return wandb.init(dir=folder, mode=mode, reinit="create_new", settings=settings, **options)
    except wandb.Error as error:
        raise SuiteError(f"W&B could not start: {error}\nTo log without its server, set WANDB_MODE=offline.") from error


def finish_run(run: wandb.Run, succeeded: bool) -> None:
    offline = f"offline. To upload: wandb login && wandb sync {shlex.quote(str(Path(run.dir).parent))}"
    where = offline if run.offline else "disabled" if run.disabled else run.url
    run.finish(exit_code=0 if succeeded else 1)
    tqdm.write(f"W&B: {where}", file=sys.stderr)
