"""This family's part of a report: the runs are divided by their data, and each part gets its own sections."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from suite.core.report.groups import Group, distinguish, group_over_seeds, split_by
from suite.core.report.section import Section
from suite.core.runs.record import Record
from suite.weak.report.events import FRACTION_ERRORS, event_sections, is_event_table
from suite.weak.report.search import is_search, search_sections
from suite.weak.report.series import SORTING, has_a_place
from suite.weak.report.spectra import spectrum_sections
from suite.weak.report.toy import toy_sections


def sections(records: list[Record]) -> list[Section]:
    """Runs are compared only within one budget and one data set, which may be sorted in any way."""
    trained = [record for record in records if not is_search(record)]
    setups = _named_setups([group for group in group_over_seeds(trained) if has_a_place(group)])
    found = [(name, section) for name, groups in setups for section in _setup_sections(groups)]
    drawn = Counter(key for _, section in found for key in section.figures)
    return [
        replace(
            section,
            title=f"{section.title} ({name})",
            figures={key if drawn[key] == 1 else f"{key}_{name}": figure for key, figure in section.figures.items()},
        )
        for name, section in found
    ] + search_sections([record for record in records if is_search(record)])


def _named_setups(groups: Sequence[Group]) -> list[tuple[str, list[Group]]]:
    """A name holds only what sets its setup apart, and the data's hash only where no setting does."""
    varying = (*SORTING, *FRACTION_ERRORS)

    def setup(group: Group) -> Group:
        kept = {k: v for k, v in group.settings.items() if k.startswith("data.") and k not in varying}
        # A key that is not set says nothing, and would only lengthen the name.
        kept = {key: value for key, value in kept.items() if value is not None}
        return Group(kept, "", "", [])

    found = []
    for name, alike in split_by(groups, lambda g: f"{g.settings['data.name']}, {g.settings['budget']} budget").items():
        setups = list(split_by(alike, lambda group: json.dumps(setup(group).settings)).values())
        for members, words in zip(setups, distinguish([setup(members[0]) for members in setups]), strict=True):
            versions = split_by(members, lambda group: group.fingerprint)
            hashes = distinguish([Group({}, fingerprint, "", []) for fingerprint in versions])
            for version, data_hash in zip(versions.values(), hashes, strict=True):
                found.append((", ".join(filter(None, [name, words, data_hash])), version))
    return found


def _setup_sections(groups: Sequence[Group]) -> list[Section]:
    if is_event_table(groups[0]):
        return event_sections(groups) + spectrum_sections(groups)
    return toy_sections(groups)
