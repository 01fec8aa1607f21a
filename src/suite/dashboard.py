"""Publish a family's W&B dashboard: `python -m suite.dashboard FAMILY --entity ENTITY --project PROJECT`."""

import argparse
import os
from importlib.util import find_spec

from suite.core.errors import SuiteError, exit_on_error
from suite.core.families import family_module
from suite.core.wandb import default_project


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m suite.dashboard", description=__doc__)
    parser.add_argument("family", metavar="FAMILY", help="verification or weak")
    parser.add_argument(
        "--entity", default=(entity := os.environ.get("WANDB_ENTITY")), required=not entity, help="the W&B user or team"
    )
    parser.add_argument("--project", default=default_project(), help="the W&B project (default: %(default)s)")
    arguments = parser.parse_args(argv)
    with exit_on_error():
        panels = family_module(arguments.family, "dashboard").PANELS
        if find_spec("wandb_workspaces") is None:
            raise SuiteError("The dashboard needs one more package: pip install wandb-workspaces")
        from suite.core.wandb.workspace import build_workspace, publish

        print(publish(build_workspace(arguments.family, panels, arguments.entity, arguments.project)))


if __name__ == "__main__":
    main()
