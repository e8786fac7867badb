"""A table as a reduced, ordered decision diagram (Bryant 1986), with many-valued variables.

Each sub-table is one number, and equal sub-tables get the same number however they were reached.
So a search costs what the system's logic costs, whatever the number of vectors.
"""

from collections.abc import Sequence

import numpy as np

from verification.engine.trees.rows import Column, Ints, classes, representatives
from verification.engine.trees.search.work import OutOfWork, Work
from verification.engine.trees.table import Table

# The sub-table without vectors. Outcome n of the table is the sub-table n + 1.
NOT_RUN = 0
MIXED = CONFLICT = -1
MAX_CELLS = 60_000_000


class Diagram:
    def __init__(self, table: Table, work: Work) -> None:
        self.work = work
        self.variables = [column.variable for column in table.columns.values()]
        ends = len(table.outputs) + 1
        # For each sub-table: its first variable, and what is left for each of that one's values;
        self.level = [len(self.variables)] * ends
        self.parts: list[tuple[int, ...]] = [()] * ends
        # a bit for each variable that it depends on; and its only outcome, or MIXED.
        self.support = [0] * ends
        self.only = list(range(ends))
        self._numbers: dict[tuple[int, tuple[int, ...]], int] = {}
        self._cuts: dict[tuple[int, int], tuple[int, ...]] = {}
        self._joins: dict[tuple[int, int], int] = {}
        self._overlaps: dict[tuple[int, int], bool] = {}
        self.root = self._read(list(table.columns.values()), table.outcomes)

    def _make(self, level: int, parts: tuple[int, ...]) -> int:
        if parts.count(parts[0]) == len(parts):
            return parts[0]
        if (number := self._numbers.get((level, parts))) is None:
            number = self._numbers[level, parts] = len(self.level)
            support, outcomes = 1 << level, set()
            for part in parts:
                support |= self.support[part]
                outcomes.add(self.only[part])
            outcomes.discard(NOT_RUN)
            self.level.append(level)
            self.parts.append(parts)
            self.support.append(support)
            self.only.append(outcomes.pop() if len(outcomes) == 1 else MIXED)
        return number

    def _read(self, columns: Sequence[Column], outcomes: Ints) -> int:
        rows = representatives(*classes(((c.codes, c.width) for c in columns), len(outcomes)))
        # In dictionary order: the first variable in which each row differs from the one before.
        differs = np.zeros(len(rows), np.int16)
        for level, column in reversed(list(enumerate(columns))):
            codes = column.codes[rows]
            differs[1:][codes[1:] != codes[:-1]] = level
            self.work.pulse()
        differs[0] = -1
        numbers = outcomes[rows] + 1
        for level, column in reversed(list(enumerate(columns))):
            starts = differs < level
            numbers = self._read_level(level, column.codes[rows], numbers, starts)
            rows, differs = rows[starts], differs[starts]
        return int(numbers[0])

    def _read_level(self, level: int, codes: Ints, below: Ints, starts: Ints) -> Ints:
        """Make a sub-table of each run of rows."""
        width = len(self.variables[level].values)
        firsts = np.flatnonzero(starts).astype(np.int32)
        lengths = np.diff(firsts, append=np.int32(len(codes)))
        if len(firsts) * int(lengths.max()) > MAX_CELLS:
            raise OutOfWork
        pairs, count = classes([(below, len(self.level)), (codes, width)], len(codes))
        # A run that is shorter than the longest repeats its last row.
        places = ((pairs[firsts + (lengths - 1).clip(max=i)], count) for i in range(lengths.max()))
        runs, count = classes(places, len(firsts))
        self.work.spend(count * width)
        made = []
        for run in representatives(runs, count).tolist():
            inside = slice(firsts[run], firsts[run] + lengths[run])
            parts = dict(zip(codes[inside].tolist(), below[inside].tolist(), strict=True))
            made.append(self._make(level, tuple(parts.get(v, NOT_RUN) for v in range(width))))
        return np.array(made, np.int32)[runs]

    def cut(self, table: int, level: int) -> tuple[int, ...]:
        """What is left of a sub-table for each value of one variable."""
        if self.level[table] == level:
            return self.parts[table]
        if not self.support[table] >> level & 1:
            return (table,) * len(self.variables[level].values)
        if (cut := self._cuts.get((table, level))) is None:
            below = [self.cut(part, level) for part in self.parts[table]]
            self.work.spend(len(below) + 2 * len(below[0]))
            top = self.level[table]
            cut = tuple([self._make(top, parts) for parts in zip(*below, strict=True)])
            self._cuts[table, level] = cut
        return cut

    def join(self, one: int, other: int) -> int:
        """The sub-table that has the vectors of both, or CONFLICT if they disagree on one."""
        if one > other:
            one, other = other, one
        if one in (NOT_RUN, other):
            return other
        if not self.parts[other]:
            return CONFLICT
        if (joined := self._joins.get((one, other))) is None:
            level, parts = min(self.level[one], self.level[other]), []
            for pair in zip(self.cut(one, level), self.cut(other, level), strict=True):
                parts.append(self.join(*pair))
                if parts[-1] == CONFLICT:
                    break
            self.work.spend(len(parts) + 2)
            joined = CONFLICT if parts[-1] == CONFLICT else self._make(level, tuple(parts))
            self._joins[one, other] = joined
        return joined

    def overlap(self, one: int, other: int) -> bool:
        """Whether two sub-tables have a vector in common."""
        if NOT_RUN in (one, other):
            return False
        if one == other or not self.parts[one] or not self.parts[other]:
            return True
        if (found := self._overlaps.get((one, other))) is None:
            level = min(self.level[one], self.level[other])
            self.work.spend(len(self.variables[level].values))
            found = any(map(self.overlap, self.cut(one, level), self.cut(other, level)))
            self._overlaps[one, other] = found
        return found

    def agree(self, one: int, other: int) -> bool:
        """Whether two sub-tables are seen to be alike, rather than merely never compared."""
        if self.only[one] != MIXED and self.only[other] != MIXED:
            return self.only[one] == self.only[other]
        return self.join(one, other) != CONFLICT and self.overlap(one, other)
