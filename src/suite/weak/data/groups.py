"""Groups of events without an order. What they hold decides their numbers and lots, so their names change nothing."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import torch
from scipy.stats import rankdata

from suite.core.errors import SuiteError
from suite.weak.data.binning import counted
from suite.weak.data.events import MANY_GROUPS, BinnedEvents
from suite.weak.io.base import Chunk, Source
from suite.weak.io.columns.names import has_no_value, looked_up, name_of
from suite.weak.io.fractions import read_group_fractions
from suite.weak.io.reading import Request, Rows
from suite.weak.io.row_keys import SPLIT, lots, scrambled

MOST_GROUPS = 100_000
# Features are coarse if none has more values than this, or than a tenth of the events. Like rows are then no copies.
COARSE_VALUES = 1000


class Groups:
    """Without a `column`, each file is a group. Once arranged, the lists are in the order of the groups' numbers."""

    names: list[str]
    contents: np.ndarray  # a hash of each one's events
    table_rows: np.ndarray
    coarse = False

    def __init__(self, column: str | None, fractions: Any, seed: int) -> None:
        table = None if fractions is None else read_group_fractions(fractions, column)
        self.column, self.table, self.seed = column, table, seed
        self._code_of = {name: row for row, name in enumerate(table.names)} if table else {}
        self._met: dict[Any, int] = {}
        self._loosely: dict[str, list[int]] = defaultdict(list)
        for name, row in self._code_of.items():
            self._loosely[_loose(name)].append(row)
        _require_few_enough(len(self._code_of))

    @property
    def whole(self) -> bool:
        return len(self.names) >= MANY_GROUPS

    def codes(self, chunk: Chunk, source: Source) -> np.ndarray:
        if self.column:
            return looked_up(chunk.cells[self.column], self._code, -1).astype(np.int32)
        if source not in self._met:
            self._met[source] = self._row_of(source) if self.table else self._code(str(source))
        return np.full(len(chunk), self._met[source], np.int32)

    def arrange(self, events: dict[str, np.ndarray], blocks: list[np.ndarray]) -> np.ndarray:
        """See `reading.Grouping`."""
        keys, codes, names = events["keys"], events["groups"], list(self._code_of)
        weighed = scrambled(keys ^ events["weights"].astype(np.float32).view(np.uint32))
        contents = np.zeros(len(names), np.uint64)
        np.add.at(contents, codes, weighed)
        # Of two groups with the same events, only the fractions can tell which is which.
        fractions = self.table.fractions if self.table else np.bincount(codes, events["labels"], len(names))
        held = np.flatnonzero(np.bincount(codes))
        self.table_rows = held[np.lexsort((fractions[held], contents[held]))]
        self.names, self.contents = [names[code] for code in self.table_rows], contents[self.table_rows]
        if len(held) < 2:
            raise SuiteError(f"A run needs two groups or more, and all events are in '{self.names[0]}'.")
        numbers = np.zeros(len(names), np.int32)
        numbers[self.table_rows] = np.arange(len(held))
        events["groups"] = groups = numbers[codes]
        self.coarse = _coarse(blocks, min(COARSE_VALUES, len(keys) // 10))
        if self.whole:
            events["lots"] = self.lots(SPLIT)[groups]
            return np.lexsort((events["labels"], weighed, groups, events["lots"]))
        order = np.lexsort((events["labels"], weighed, groups, events["lots"]))
        if not self.coarse:
            return order
        # Each of the like rows draws a lot of its own.
        events["lots"][order] = lots(keys[order] + np.arange(len(keys), dtype=np.uint64), self.seed, SPLIT)
        return events["lots"].argsort()

    def lots(self, purpose: int, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Evenly spaced, so that a share of the lots is that share of the groups."""
        ranks = rankdata(lots(self.contents[among], self.seed, purpose), "min")
        return (ranks - 0.5) / len(ranks)

    def given(self) -> list[list[float]]:
        """The table's fractions, and its errors if it has any."""
        columns = (self.table.fractions, self.table.errors) if self.table else ()
        return [values[self.table_rows].round(9).tolist() for values in columns if values is not None]

    def events(self, rows: Rows, request: Request) -> BinnedEvents:
        assert rows.groups is not None
        numbers, count = torch.from_numpy(rows.groups).long(), len(self.names)
        events = counted(rows, numbers, count, request, lambda number: f"group '{self.names[number]}'", *self.given())
        return replace(events, ordered=False)

    def facts(self, events: BinnedEvents, training: BinnedEvents) -> dict[str, Any]:
        """Only a few groups are named. Of many, the least, the median and the greatest stand for all."""
        ranges = {"sizes": events.bins.bincount(), "fractions": events.fractions}
        return {
            "count": len(self.names),
            "whole": self.whole,
            "trained": len(training.occupied()),
            "without_events": len(self._code_of) - len(self.names),
            "names": [] if self.whole else [name if self.column else PurePosixPath(name).name for name in self.names],
            **{name: np.quantile(values.double(), [0, 0.5, 1]).round(6).tolist() for name, values in ranges.items()},
        }

    def _code(self, cell: Any) -> int:
        if (code := self._met.get(cell)) is None:
            code = self._met[cell] = self._new_code(name_of(cell))
        return code

    def _new_code(self, name: str) -> int:
        if name in self._code_of:
            return self._code_of[name]
        if has_no_value(name):
            return -1
        if self.table is None:
            _require_few_enough(len(self._code_of) + 1)
            return self._code_of.setdefault(name, len(self._code_of))
        if len(rows := self._loosely.get(_loose(name), [])) != 1:
            raise self._no_fraction(f"the group '{name}' of '{self.column}'", rows)
        return rows[0]

    def _row_of(self, source: Source) -> int:
        """The row that spells out most of the file's path."""
        assert self.table is not None
        path = source.path.absolute()
        ends = [PurePosixPath(*path.parts[start:]) for start in range(len(path.parts))]
        spellings = [str(source.path), *map(str, ends), path.stem, path.name.partition(".")[0]]
        spellings = [f"{name}:{source.tree}" for name in spellings if source.tree] + spellings
        rows = next(filter(None, (self._loosely.get(_loose(name)) for name in spellings)), [])
        rows = [row for row in rows if len(rows) == 1 or self.table.names[row] in spellings]
        if len(rows) != 1:
            raise self._no_fraction(f"the file {source}", rows)
        if twins := [other for other, row in self._met.items() if row == rows[0]]:
            raise SuiteError(
                f"{self.table.path}: '{self.table.names[rows[0]]}' could be {twins[0]} or {source}. Give each a row "
                "with more of its path."
            )
        return rows[0]

    def _no_fraction(self, what: str, rows: list[int]) -> SuiteError:
        assert self.table is not None
        names = ", ".join(f"'{self.table.names[row]}'" for row in rows or range(min(5, len(self.table.names))))
        if rows:
            return SuiteError(f"{self.table.path} has several rows that could be {what}: {names}.")
        return SuiteError(
            f"{self.table.path} has no row for {what}. Add one, or leave those events out. Its first names are {names}."
        )


def _loose(name: str) -> str:
    """As a name may come back from a spreadsheet or from Windows: in another case, or with no leading zeros."""
    return re.sub(r"^0+(?=\d+$)", "", name).casefold().replace("\\", "/").removeprefix("./")


def _coarse(blocks: list[np.ndarray], most: int) -> bool:
    for feature in range(len(blocks[0])):
        values = np.zeros(0, np.float32)
        for block in blocks:
            if len(values := np.union1d(values, block[feature])) > most:
                return False
    return True


def _require_few_enough(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise SuiteError(f"A run takes up to {MOST_GROUPS:,} groups, and these are more. Merge the small ones.")
