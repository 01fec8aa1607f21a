"""The trials of hyper-parameter searches. They see validation data, and enter no table of results."""

from suite.core.errors import SuiteError
from suite.core.report.grid import Strong, Table
from suite.core.report.groups import LEGEND, MISSING, distinguish, group_over_seeds, setting_text, with_valid_settings
from suite.core.report.section import Section
from suite.core.runs.record import Record
from suite.core.tuning.best_trials import best_trials, searches_of
from suite.core.tuning.space import searched_keys


def trials_section(records: list[Record], in_terminal: bool) -> Section:
    if not (records := with_valid_settings(records)):
        return Section("Tuning", "No trial has valid settings.", in_terminal=in_terminal)
    searches = searches_of(records)
    text = f"{LEGEND} The best trial is the one that suite.tune takes. Folds are shown apart."
    return Section("Tuning", text, [_table(*names, trials) for names, trials in searches.items()], {}, in_terminal)


def _table(data: str, method: str, records: list[Record]) -> Table:
    objective, keys = records[0].config["objective"], searched_keys(records[0].config["search"])
    try:
        best, notes = best_trials(records)[0].values, []
    except SuiteError as error:
        best, notes = None, [f"No trial is marked as best. {error}"]
    groups = sorted(group_over_seeds(records), key=lambda group: group.records[0].config["trial"])
    conditions = distinguish(groups, shown=keys)
    rows = []
    for group, condition in zip(groups, conditions, strict=True):
        values = {key: group.settings.get(key, MISSING) for key in keys}
        score = group.cell(objective, scale=1, digits=4)
        row = [str(group.records[0].config["trial"]), *map(setting_text, values.values())]
        rows.append([*row, *[condition] * any(conditions), Strong(f"{score} best") if values == best else score])
    header = ["Trial", *(key.removeprefix("method.") for key in keys), *["Run with"] * any(conditions), objective]
    title = records[0].facts.get("data", data)
    return Table(f"trials_{data}_{method}", f"Trials of {method} on {title}", header, rows, notes)
