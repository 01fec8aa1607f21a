"""From a family's panels to a saved view of a W&B project."""

from typing import Any

import wandb
import wandb_workspaces.reports.v2 as reports
import wandb_workspaces.workspaces as workspaces

from suite.conf.keys import RESULT_KEYS
from suite.core.errors import SuiteError
from suite.core.wandb.connection import logged_in
from suite.core.wandb.panels import Dashboard, Panel


def build_workspace(family: str, dashboard: Dashboard, entity: str, project: str) -> workspaces.Workspace:
    sections = [
        workspaces.Section(name=title, panels=[_panel(panel) for panel in panels], is_open=True)
        for title, panels in dashboard.items()
    ]
    runs = workspaces.RunsetSettings(filters=f"Config('family') == {family!r}")
    return workspaces.Workspace(entity=entity, project=project, name=family, sections=sections, runset_settings=runs)


def publish(workspace: workspaces.Workspace) -> str:
    """Returns the view's address."""
    if wandb.setup().settings.mode != "online" or not logged_in():
        raise SuiteError("Publishing needs W&B's server: run `wandb login`, and unset WANDB_MODE.")
    try:
        return workspace.save().url
    except wandb.Error as error:
        raise SuiteError(f"W&B refused the dashboard: {error}") from error


def _panel(panel: Panel) -> Any:
    match panel.kind:
        case "line":
            return reports.LinePlot(title=panel.title, x="epoch", y=list(panel.keys))
        case "bar":
            return reports.BarPlot(title=panel.title, metrics=list(panel.keys))
        case "scatter":
            assert panel.x is not None
            x = reports.Config if panel.x.partition(".")[0] in RESULT_KEYS else reports.SummaryMetric
            return reports.ScatterPlot(title=panel.title, x=x(panel.x), y=reports.SummaryMetric(panel.keys[0]))
        case "image":
            return reports.MediaBrowser(title=panel.title, media_keys=list(panel.keys))
