"""Evaluates a decision table. The rules that match a vector are the bits of one Python integer."""

import operator
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from knowledge.engine.spelling import listed
from verification.engine.columns import Column, apply, constant, identity
from verification.engine.expressions.evaluation import Scope, evaluate, holds
from verification.engine.expressions.operators import FUNCTIONS, Failure, Gap, Record, guarded
from verification.engine.expressions.tree import TESTED, Node, names
from verification.systems.dmn.logic import DecisionTable

RULES_AT_ONCE = 512


def decide(table: DecisionTable, scope: Scope) -> Column[Any]:
    matches: Column[int] = constant((1 << len(table.rules)) - 1)
    faults: Column[Any] = constant(None)
    for at, column in enumerate(table.inputs):
        tested = evaluate(column.expression, scope)
        tests = [rule.tests[at] for rule in table.rules]
        matches = apply(operator.and_, matches, _matching(tests, tested, scope))
        checked = within(tested, column.allowed if column.enforced else None, column.label, scope)
        if any(isinstance(value, Gap | Failure) for value in checked.values):
            faults = apply(_worse, faults, checked)
    cells = [entry for rule in table.rules for entry in rule.entries]
    cells += [output.default for output in table.outputs]
    entries = {id(cell): evaluate(cell, scope) for cell in _distinct(cells)}
    fixed = {key: each.rows(1)[0] for key, each in entries.items() if len(each.codes) == 1}
    varying = {key: each for key, each in entries.items() if key not in fixed}

    def result(bits: int, fault: Any, *values: Any) -> Any:
        given = ChainMap(dict(zip(varying, values, strict=True)), fixed, {id(None): None})
        return fault if isinstance(fault, Failure) else Hits(table, given).result(bits, fault)

    return apply(result, matches, faults, *varying.values())


def within(column: Column[Any], allowed: Node | None, name: str, scope: Scope) -> Column[Any]:
    """The column, with a failure for each value that is not allowed. Unknown always is."""
    if allowed is None:
        return column
    passes = evaluate(allowed, {**scope, TESTED: column})
    failure = Failure(f"“{name}” has a value that the model does not allow")

    def checked(value: Any, passed: Any) -> Any:
        fine = passed is True or value is None or isinstance(value, Gap | Failure)
        return value if fine else failure

    return apply(checked, column, passes)


def _distinct(cells: Sequence[Node | None]) -> list[Node]:
    return list({id(cell): cell for cell in cells if cell is not None}.values())


def _worse(fault: Any, value: Any) -> Any:
    worse = isinstance(value, Failure) or (fault is None and isinstance(value, Gap))
    return value if worse and not isinstance(fault, Failure) else fault


def _matching(tests: Sequence[Node], tested: Column[Any], scope: Scope) -> Column[int]:
    """The rules whose cell in this column each vector passes."""
    count = len(tested.values)
    distinct = {**scope, TESTED: Column(tested.values, np.arange(count))}
    relative = {id(test): test for test in _distinct(tests) if set(names(test)) - {TESTED}}
    packed = [np.zeros((0, count), dtype=np.uint8)]
    for start in range(0, len(tests), RULES_AT_ONCE):
        some = tests[start : start + RULES_AT_ONCE]
        passed = {
            id(test): np.broadcast_to(id(test) in relative or holds(test, distinct), count)
            for test in _distinct(some)
        }
        packed.append(np.packbits([passed[id(test)] for test in some], 0, "little"))
    rows = np.ascontiguousarray(np.concatenate(packed).T)
    matches = Column([int.from_bytes(row.tobytes(), "little") for row in rows], tested.codes)
    # A cell that names another variable differs from vector to vector.
    places = defaultdict(list)
    for at, test in enumerate(tests):
        places[id(test)].append(at)
    for key, test in relative.items():
        bits = sum(1 << at for at in places[key])
        matches = apply(partial(_unless, bits), matches, evaluate(test, {**scope, TESTED: tested}))
    return matches


def _unless(bits: int, matching: int, passed: Any) -> int:
    return matching if passed is True else matching & ~bits


def _positions(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class Hits:
    """Applies the hit policy, given the value of each output cell."""

    def __init__(self, table: DecisionTable, values: Mapping[int, Any]) -> None:
        self.table = table
        self.values = values

    def result(self, bits: int, gap: Gap | None) -> Any:
        table = self.table
        if not bits:
            return self._no_match(gap)
        rules = list(_positions(bits & -bits if table.policy == "FIRST" else bits))
        rows = [[self.values[id(entry)] for entry in table.rules[at].entries] for at in rules]
        if failures := [value for row in rows for value in row if isinstance(value, Failure)]:
            return failures[0]
        if rows[1:] and self._overlap(rows):
            numbers = listed([at + 1 for at in rules], 6)
            return Failure(f"rules {numbers} of “{table.name}” overlap")
        if any(output.ranking for output in table.outputs):
            ranks = [self._rank(row) for row in rows]
            if any(None in rank for rank in ranks):
                return Failure(f"an output of “{table.name}” is not among its listed values")
            rows = [rows[at] for at in sorted(range(len(rows)), key=ranks.__getitem__)]
        results = tuple(map(self._value, rows))
        if table.aggregation:
            filled = [table.rules[at].entries[0] is not None for at in rules]
            return self._aggregate(tuple(compress(results, filled)))
        return results[0] if table.single_hit else results

    def _overlap(self, rows: list[list[Any]]) -> bool:
        if self.table.policy == "ANY":
            return len({identity(tuple(row)) for row in rows}) > 1
        return self.table.policy == "UNIQUE"

    def _rank(self, row: list[Any]) -> list[Any]:
        """An empty cell comes after every listed value."""
        pairs = zip(self.table.outputs, row, strict=True)
        ranked = [((*output.ranking, None), value) for output, value in pairs if output.ranking]
        return [order.index(value) if value in order else None for order, value in ranked]

    def _value(self, row: list[Any]) -> Any:
        named = zip((output.name for output in self.table.outputs), row, strict=True)
        return Record(named) if row[1:] else row[0]

    def _aggregate(self, results: tuple[Any, ...]) -> Any:
        if self.table.aggregation == "COUNT":
            distinct = set(map(identity, results))
            return Decimal(len(distinct if self.table.counts_distinct else results))
        return guarded(FUNCTIONS[self.table.aggregation.lower()][0])(*results)

    def _no_match(self, gap: Gap | None) -> Any:
        table = self.table
        if any(output.default for output in table.outputs):
            return self._value([self.values[id(output.default)] for output in table.outputs])
        if table.aggregation == "COUNT":
            return Decimal(0)
        if table.single_hit or table.aggregation:
            return gap or Gap(f"no rule of “{table.name}” matches")
        return ()
