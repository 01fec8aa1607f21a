"""Runs of one method that differ in one setting at a time, or in a small grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from matplotlib.figure import Figure

from suite.core.plotting import COLOURS, new_figure
from suite.core.report import paired
from suite.core.report.grid import Table
from suite.core.report.groups import LEGEND, MISSING, Group, differing_keys, setting_text, split_by
from suite.core.report.section import Section
from suite.verification.report.figures import ACCURACY, draw_means
from suite.verification.report.layout import CONTROL, METHOD_TITLES, Block, labeled_of, value_order

MOST_GRID_KEYS = 3
MOST_CONFIGURATIONS = 60
# A figure takes most of a second, and a large sweep can hold a hundred ablations.
MOST_FIGURES = 3


@dataclass
class Ablation:
    block: Block
    groups: list[Group]  # of one method, source and label count

    @cached_property
    def keys(self) -> list[str]:
        return differing_keys(self.groups)

    @cached_property
    def centre(self) -> Group | None:
        """The configuration from which every other is one change away."""
        found = [a for a in self.groups if all(len(self.changes(a, b)) <= 1 for b in self.groups)]
        return found[0] if len(found) == 1 else None

    @cached_property
    def switch(self) -> str | None:
        """In a grid, a setting with two values, such as the perturbation's direction."""
        found = [key for key in self.keys if len(self.values(key)) == 2]
        # A named choice is more of a switch than two points on a scale are.
        found.sort(key=lambda key: isinstance(self.groups[0].settings.get(key), str))
        return found[-1] if found and self.centre is None else None

    @cached_property
    def control(self) -> Group | None:
        first = self.groups[0]
        found = [g for g in self.block.groups if g.settings["method.name"] == CONTROL and paired.same_task(g, first)]
        return found[0] if len(found) == 1 and first.settings["method.name"] != CONTROL else None

    @property
    def is_whole_block(self) -> bool:
        return len(self.block.groups) == len(self.groups) + (self.control is not None)

    @property
    def name(self) -> str:
        first = self.groups[0]
        return f"ablation_{self.block.data}_{first.settings['method.name']}_{labeled_of(first)}_{self.block.budget}"

    @property
    def subject(self) -> str:
        method = str(self.groups[0].settings["method.name"])
        return f"{METHOD_TITLES.get(method, method)} with {labeled_of(self.groups[0])} labelled pairs"

    def changes(self, first: Group, second: Group) -> list[str]:
        return [key for key in self.keys if first.settings.get(key) != second.settings.get(key)]

    def values(self, key: str) -> list[str]:
        ordered = sorted(self.groups, key=lambda group: value_order(group.settings.get(key)))
        return list(dict.fromkeys(_value(group, key) for group in ordered))

    def reference(self, group: Group) -> Group | None:
        """What `group` is compared with: the centre, or its twin with the switch's first value."""
        if self.switch is None:
            return self.centre
        first = self.values(self.switch)[0]
        twins = (g for g in self.groups if set(self.changes(g, group)) <= {self.switch})
        return next((twin for twin in twins if _value(twin, self.switch) == first), None)


def ablation_section(ablations: list[Ablation]) -> Section:
    drawable = [ablation for ablation in ablations if any(group.values(ACCURACY) for group in ablation.groups)]
    largest = sorted(drawable, key=lambda ablation: -len(ablation.groups))[:MOST_FIGURES]
    text = f"{LEGEND} {paired.LEGEND}" + f" The {MOST_FIGURES} largest are drawn." * (len(drawable) > MOST_FIGURES)
    figures = {ablation.name: _figure(ablation) for ablation in largest}
    return Section("Ablations", text, list(map(_table, ablations)), figures, len(ablations) <= MOST_FIGURES)


def find_ablations(block: Block) -> list[Ablation]:
    with_data = (group for group in block.groups if group.fingerprint)
    cells = split_by(with_data, lambda group: (group.settings["method.name"], labeled_of(group), group.method_source))
    found = []
    for groups in (groups for groups in cells.values() if 1 < len(groups) <= MOST_CONFIGURATIONS):
        keys = differing_keys(groups)
        ordered = sorted(groups, key=lambda group: [value_order(group.settings.get(key)) for key in keys])
        ablation = Ablation(block, ordered)
        if len(keys) <= MOST_GRID_KEYS or ablation.centre:
            found.append(ablation)
    # Configurations that differ in everything at once say nothing about any one setting.
    return [a for a in found if any(len(a.changes(first, second)) == 1 for first in a.groups for second in a.groups)]


def _table(ablation: Ablation) -> Table:
    def difference(group: Group, other: Group | None) -> str:
        if other is group:
            return "reference"
        found = other and paired.paired_difference(group, other, ACCURACY)
        return found.cell() if found else MISSING

    header = [*map(_short, ablation.keys), "Accuracy", "AUC"]
    rows = [[*(_value(g, key) for key in ablation.keys), g.cell(ACCURACY), g.cell("test/auc")] for g in ablation.groups]
    if ablation.centre or ablation.switch:
        switch = ablation.switch
        header.append(f"Accuracy minus {f'{_short(switch)}={ablation.values(switch)[0]}' if switch else 'reference'}")
        for row, group in zip(rows, ablation.groups, strict=True):
            row.append(difference(group, ablation.reference(group)))
    notes = []
    if ablation.control:
        notes.append(f"The Siamese control's accuracy is {ablation.control.cell(ACCURACY)}.")
        header.append("Accuracy minus control")
        for row, group in zip(rows, ablation.groups, strict=True):
            row.append(difference(group, ablation.control))
    return Table(ablation.name, ablation.block.caption(f"{ablation.subject}, test pairs (%)"), header, rows, notes)


def _figure(ablation: Ablation) -> Figure:
    keys = [key for key in ablation.keys if key != ablation.switch] or ablation.keys
    figure, panels = new_figure(len(keys), size=(4.4 if len(keys) > 1 else 6.0, 3.9))
    for axes, key in zip(panels, keys, strict=True):
        _draw_setting(axes, ablation, key)
        if axes is not panels[0]:
            axes.sharey(panels[0])
    panels[0].autoscale(axis="y")
    panels[0].set_ylabel("Test accuracy (%)")
    title = f"{ablation.block.title}: {ablation.subject}, {ablation.block.budget} budget"
    figure.suptitle(f"{title}\nMean and standard deviation over seeds", fontsize=10)
    return figure


def _draw_setting(axes: Any, ablation: Ablation, key: str) -> None:
    """One curve for each choice of the other settings: the switch sets its dashes, and the rest its colour."""
    switch = ablation.switch if ablation.switch != key else None
    others = [other for other in ablation.keys if other not in (key, switch)]
    values = ablation.values(key)
    families = split_by(ablation.groups, lambda group: ", ".join(f"{_short(k)}={_value(group, k)}" for k in others))
    families = {label: groups for label, groups in families.items() if len({_value(g, key) for g in groups}) > 1}
    legend = {}
    for number, (label, members) in enumerate(families.items()):
        colour = COLOURS[number % len(COLOURS)]
        shift = 0.04 * (number - (len(families) - 1) / 2)
        for side, groups in split_by(members, lambda group: _value(group, switch) if switch else "").items():
            dashed = switch is not None and side != ablation.values(switch)[0]
            style = {"linestyle": "--", "markerfacecolor": "white"} if dashed else {}
            positions = [values.index(_value(group, key)) + shift for group in groups]
            line = draw_means(axes, positions, groups, color=colour, marker="o", markersize=5, **style)
            if not dashed and label:
                legend[label] = line
    if switch:
        for side, dashes, fill in zip(ablation.values(switch), ("-", "--"), ("0.3", "white"), strict=True):
            (legend[f"{_short(switch)}={side}"],) = axes.plot([], [], f"o{dashes}", color="0.3", markerfacecolor=fill)
    if ablation.control and (mean := ablation.control.mean(ACCURACY)) is not None:
        legend[METHOD_TITLES[CONTROL]] = axes.axhline(100 * mean, color="black", linestyle=":", linewidth=1.2)
    axes.set_xticks(range(len(values)), values)
    axes.set(xlabel=_short(key), xlim=(-0.4, len(values) - 0.6))
    if 0 < len(legend) <= len(COLOURS) + 3:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": 1 if len(others) > 1 else 2}
        axes.legend(legend.values(), legend, frameon=False, fontsize=8, handlelength=3, **place)


def _value(group: Group, key: str) -> str:
    return setting_text(group.settings[key]) if key in group.settings else "unset"


def _short(key: str) -> str:
    return key.removeprefix("method.")
