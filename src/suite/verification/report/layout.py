"""Runs arranged as in the paper's Table I: a block for each data set, a row for each method, a column a label count."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from suite.core.report.grid import Table
from suite.core.report.groups import (
    MISSING,
    NOT_ASKED,
    Group,
    asked,
    differing_keys,
    distinguish,
    hardware_text,
    never_started,
    split_by,
)
from suite.core.runs.record import Record
from suite.verification.report import published
from suite.verification.report.published import Labeled

LABELED = "data.labeled"
CONTROL = "siamese"
FUSION = "fusion"
PAIRING_MARK = "†"
OUTSIDE_DATA_MARK = "§"
STAND_IN = "bhsig"
DATA_TITLES = {
    "lfw": "LFW View 1",
    "sonof": "BiosecurID-SONOF",
    STAND_IN: "BHSig260 Hindi (stand-in for SONOF)",
    "usps": "USPS",
}
METHOD_TITLES = published.METHODS | {CONTROL: "Siamese (control)", FUSION: "Fusion (ours)"}


@dataclass
class Row:
    method: str
    cells: dict[Labeled, Group]
    variant: str = ""  # what sets it apart from the method's other rows
    columns: set[Labeled] = field(default_factory=set)  # those that were asked for, with a run or without

    def cell(self, labeled: Labeled, text: Callable[[Group], str]) -> str:
        if labeled in self.cells:
            return text(self.cells[labeled])
        return MISSING if labeled in self.columns else NOT_ASKED

    @property
    def uses_pairing(self) -> bool:
        return any(group.fact("uses_pairing") for group in self.cells.values())

    def facts(self, name: str) -> list[str]:
        return sorted({str(value) for group in self.cells.values() if (value := group.fact(name))})

    @property
    def method_title(self) -> str:
        marks = f" {PAIRING_MARK}" * self.uses_pairing + f" {OUTSIDE_DATA_MARK}" * bool(self.facts("outside_data"))
        return METHOD_TITLES.get(self.method, self.method) + marks

    @property
    def title(self) -> str:
        return f"{self.method_title} {self.variant}".strip()


@dataclass
class Block:
    """One data set, with one content, at one budget."""

    data: str
    budget: str
    title: str
    groups: list[Group]
    rows: list[Row]
    absent: list[Row]  # the methods that were asked for, and have no run

    @property
    def paper_data(self) -> str | None:
        """The data set of the paper whose layout this block takes."""
        name = "sonof" if self.data == STAND_IN else self.data
        return name if name in published.COLUMNS else None

    @property
    def columns(self) -> list[Labeled]:
        return sorted({labeled for row in self.rows for labeled in row.columns}, key=value_order)

    def caption(self, subject: str) -> str:
        hardware = hardware_text(record for group in self.groups for record in group.records)
        return f"{self.title}: {subject}; {self.budget} budget, on {hardware}"

    def table(self, name: str, subject: str, cell: Callable[[Group], str], *notes: str) -> Table:
        columns = self.columns
        rows = [[row.title, *(row.cell(c, cell) for c in columns)] for row in self.rows]
        header = ["Method", *map(column_title, columns)]
        return Table(f"{name}_{self.data}_{self.budget}", self.caption(subject), header, rows, list(notes))


def blocks_of(groups: list[Group]) -> list[Block]:
    """`groups` share a budget."""
    blocks = []
    by_data = split_by(groups, lambda group: str(group.settings["data.name"]))
    for data in sorted(by_data, key=listed_first(DATA_TITLES)):
        contents = split_by(by_data[data], lambda group: group.fingerprint)
        if "" in contents and len(contents) > 1:
            unread = contents.pop("")
            contents[min(contents)] += unread
        _join_other_resolutions(contents)
        absent = _absent_rows(data, by_data[data])
        titles = [data_title(members[0]) for members in contents.values()]
        for fingerprint, members in sorted(contents.items()):
            title = data_title(members[0])
            title += f", data {fingerprint[:6]}" * (titles.count(title) > 1)
            blocks.append(Block(data, str(members[0].settings["budget"]), title, members, _rows(members), absent))
    return blocks


def _join_other_resolutions(contents: dict[str, list[Group]]) -> None:
    """A method that states its own resolution joins the others' table, if there is but one of the same source."""

    def source(group: Group) -> list[Any]:
        return [group.fact("variant"), group.fact("evaluation_pairs"), group.fact("images"), users_folder(group)]

    def pixels(group: Group) -> list[Any]:
        return [group.settings.get("data.size"), group.settings.get("data.crop")]

    def first(groups: list[Group]) -> Group:
        return max(groups, key=lambda group: bool(group.finished))

    guests = [key for key, groups in contents.items() if first(groups).fact("resolution")]
    guests = [key for key in guests if len({group.settings["method.name"] for group in contents[key]}) == 1]
    for guest in guests:
        own = first(contents[guest])
        others = {key: first(groups) for key, groups in contents.items() if key not in guests}
        hosts = [key for key, other in others.items() if source(other) == source(own) and pixels(other) != pixels(own)]
        if len(hosts) == 1:
            contents[hosts[0]] += contents.pop(guest)


def data_title(group: Group) -> str:
    data = str(group.settings["data.name"])
    detail = group.fact("variant") or users_folder(group)
    return str(DATA_TITLES.get(data) or group.fact("data", data)) + (f", {detail}" if detail else "")


def users_folder(group: Group) -> str:
    return str(group.records[0].config.get("folder", ""))


def labeled_of(group: Group) -> Labeled:
    return group.settings.get(LABELED, "all")


def column_title(labeled: Labeled) -> str:
    return f"{labeled} pairs"


def value_order(value: Any) -> tuple[float, str]:
    """Numbers in order, and then the rest."""
    return (value, "") if type(value) in (int, float) else (float("inf"), str(value))


def caveats(block: Block) -> list[str]:
    """Differences that the layout would otherwise hide."""
    notes = []
    if models := sorted({model for row in block.rows for model in row.facts("outside_data")}):
        notes.append(f"{OUTSIDE_DATA_MARK} Uses outside data, through the pretrained {' or '.join(models)}.")
    for row in block.rows:
        if (resolution := row.facts("resolution")) and block.paper_data:
            notes.append(
                f"{row.title} sees {' or '.join(resolution)} pixels, and augments its images with "
                f"{' or '.join(row.facts('augmentation'))}. The paper's rows see "
                f"{published.RESOLUTIONS[block.paper_data]} by default, and use no augmentation."
            )
        groups = [group for group in row.cells.values() if group.fingerprint]
        keys = [key for key in differing_keys(groups) if key != LABELED]
        keys += ["the method's source"] * (len({group.method_source for group in groups}) > 1)
        if keys:
            notes.append(f"The columns of {row.title} differ in {', '.join(keys)}.")
    shared = [key for key in differing_keys(block.groups) if key != LABELED and not key.startswith("method.")]
    if shared and len({row.method for row in block.rows}) > 1:
        notes.append(f"These runs also differ in {', '.join(shared)}.")
    return notes


def _rows(groups: list[Group]) -> list[Row]:
    rows: list[Row] = []
    by_method = split_by(groups, lambda group: str(group.settings["method.name"]))
    for method in sorted(by_method, key=listed_first(METHOD_TITLES)):
        members = by_method[method]
        keys = [key for key in differing_keys(members) if key != LABELED]
        members.sort(key=lambda group: [value_order(group.settings.get(key)) for key in keys])
        one_row = len({labeled_of(group) for group in members}) == len(members)
        variants: list[Row] = []
        for group, words in zip(members, distinguish(members, shown=[LABELED]), strict=True):
            label = "" if one_row else words.replace("method.", "")
            # Labels can coincide, as those of 1 and "1" do, and no group may replace another.
            row = next((r for r in variants if r.variant == label and labeled_of(group) not in r.cells), None)
            if row is None:
                variants.append(row := Row(method, {}, label))
            row.cells[labeled_of(group)] = group
            row.columns |= {labeled_of(group), *_asked_columns(group.records, groups)}
        rows += variants
    return rows


def _absent_rows(data: str, groups: list[Group]) -> list[Row]:
    return [
        Row(name.removeprefix(f"{data}_"), {}, columns=_asked_columns(others, groups))
        for name, others in never_started([record for group in groups for record in group.records]).items()
        if name.startswith(f"{data}_")
    ]


def _asked_columns(records: list[Record], block: list[Group]) -> set[Labeled]:
    columns = records[0].config.get("columns", {})
    # A data.labeled that is given takes the place of the column's.
    by_column = (r for r in records if columns.get(r.config.get("column")) == r.settings.get(LABELED))
    counts = asked(records, LABELED) or {str(columns.get(name)) for name in asked(by_column, "column")}
    counts |= {str(record.settings.get(LABELED, "all")) for record in records}
    # Records of earlier versions have no axes. A study is a full grid, so it asked each row for the same columns.
    studies = {record.config.get("study") for record in records if "axes" not in record.config} - {None}
    counts |= {str(labeled_of(group)) for group in block if group.records[0].config.get("study") in studies}
    return {int(count) if count.isdecimal() else count for count in counts if count.isdecimal() or count == "all"}


def listed_first(titles: dict[str, str]) -> Callable[[str], tuple[int, str]]:
    names = list(titles)
    return lambda name: (names.index(name) if name in names else len(names), name)
