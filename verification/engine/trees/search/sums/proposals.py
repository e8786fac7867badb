"""Sums that might shorten a view, looked for in the whole system and then in its largest parts."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from verification.engine.behaviour import ERROR, Outputs, Sum
from verification.engine.trees.reading.wording import NUMBER
from verification.engine.trees.rows import Ints, sample
from verification.engine.trees.search.splits import Search
from verification.engine.trees.search.sums.bands import band_order, fit_bands
from verification.engine.trees.search.sums.cards import Factor, Floats, addable, members
from verification.engine.trees.search.sums.counts import MIN_MEMBERS, find_counts
from verification.engine.trees.search.sums.totals import fit_total
from verification.engine.trees.search.work import Work
from verification.engine.trees.table import Table

MAX_PARTS = 12
EARLY_PARTS = 2
MAX_PAIRS = 2
MIN_NODES = 10  # a smaller part is not worth a sum
MAX_BANDS = 40
FEW_BANDS = 6
SAMPLE = 20_000


class Part(NamedTuple):
    """A sub-table of the search, and the values that lead to it, by level."""

    table: int
    where: dict[int, tuple[int, ...]]


class Offer(NamedTuple):
    """A sum, perhaps meant only for some values of one variable, which is then asked first."""

    card: Sum
    variable: str | None = None
    codes: tuple[int, ...] = ()


class _Effort(NamedTuple):
    pairs: int  # how many pairs of variables may get joint terms
    overridden: bool  # whether to look for a score that explains only some of the outcomes


QUICK, JOINT = _Effort(0, False), _Effort(MAX_PAIRS, False)
PARTLY, THOROUGH = _Effort(0, True), _Effort(MAX_PAIRS, True)


def propose(table: Table, search: Search | None, work: Work) -> Iterator[list[Offer]]:
    """Each proposal is one sum, or two that only pay together. The likeliest come first."""
    if search is None:
        factors = [
            Factor(column.variable, tuple((code,) for code in range(column.width)))
            for column in table.columns.values()
        ]
        yield from ([Offer(card)] for card in _fitted(table, factors, THOROUGH, work))
        return
    root, *parts = _largest_parts(search)
    yield from ([Offer(card)] for card in _in_part(search, root, THOROUGH, work))
    for part in parts[:EARLY_PARTS]:
        yield from ([Offer(card)] for card in _in_part(search, part, QUICK, work))
    for level in search.levels(search.root):
        if offers := _in_halves(search, level, work):
            yield offers
    for part in parts:
        yield from ([Offer(card)] for card in _in_part(search, part, PARTLY, work))


def _in_halves(search: Search, level: int, work: Work) -> list[Offer]:
    """One variable may choose between two scales, or between a scale and something else."""
    search.diagram.work = work
    _, groups, tables, _ = search.split(search.root, level)
    if len(tables) != 2:
        return []
    halves = [Part(half, {level: codes}) for half, codes in zip(tables, groups, strict=True)]
    cards = [next(_in_part(search, half, QUICK, work), None) for half in halves]
    # Joint terms are costly to look for, so that waits until one half has shown a scale.
    if any(cards):
        cards = [
            card or next(_in_part(search, half, JOINT, work), None)
            for card, half in zip(cards, halves, strict=True)
        ]
    name = search.diagram.variables[level].name
    return [Offer(card, name, codes) for card, codes in zip(cards, groups, strict=True) if card]


def _largest_parts(search: Search) -> list[Part]:
    parts: dict[int, Part] = {}
    waiting = [(0.0, 0, Part(search.root, {}))]
    seen = {search.root}
    while waiting and len(parts) < MAX_PARTS:
        part = heapq.heappop(waiting)[2]
        parts[part.table] = part
        level, groups, tables, _ = search.best(part.table)
        for group, table in zip(groups, tables, strict=True):
            if table not in seen and search.size(table) >= MIN_NODES:
                seen.add(table)
                inner = Part(table, part.where | {level: group})
                heapq.heappush(waiting, (-search.size(table), len(seen), inner))
    return list(parts.values())


def _in_part(search: Search, part: Part, effort: _Effort, work: Work) -> Iterator[Sum]:
    diagram = search.diagram
    diagram.work = work
    if not search.mixed(part.table):
        return
    factors = {}
    for level, variable in enumerate(diagram.variables):
        if len(groups := search.split(part.table, level).groups) > 1:
            factors[level] = Factor(variable, groups)
    if len(factors) < 2:
        return
    table = search.table
    work.spend(table.size * len(factors) // 200)
    if part.where:
        inside = np.ones(table.size, bool)
        for level, codes in part.where.items():
            inside &= np.isin(table.columns[diagram.variables[level].name].codes, codes)
        table = table.take(np.flatnonzero(inside))
    yield from _fitted(table, list(factors.values()), effort, work)
    diagram.work = work
    yield from find_counts(diagram, part.table, factors)


def _fitted(table: Table, factors: Sequence[Factor], effort: _Effort, work: Work) -> Iterator[Sum]:
    classes = [f.class_of[table.columns[f.variable.name].codes] for f in factors]
    numbers = np.array([_number(outputs) for outputs in table.outputs])
    if card := _total(factors, classes, numbers[table.outcomes], work):
        yield card
        return
    present = np.flatnonzero(np.bincount(table.outcomes))
    if not 1 < len(present) <= MAX_BANDS or len(factors) < MIN_MEMBERS:
        return
    work.spend(table.size // 20)
    order = band_order(factors, classes, table.outcomes)
    for number, bands in enumerate(_bandings(order, len(table.outputs))):
        own = bands[table.outcomes]
        rows = own >= 0
        if not (rows.all() or effort.overridden):
            return
        kept = [codes[rows] for codes in classes]
        card = fit_bands(factors, kept, own[rows], effort.pairs if rows.all() else 0, work)
        if card and _plausible(card):
            yield card
            if number == 0:
                return


def _plausible(card: Sum) -> bool:
    """Whether this looks like a score that someone might have written."""
    joint = sum(len(term.when) > 1 for term in card.terms)
    return addable(card) and len(members([card])) >= MIN_MEMBERS and 3 * joint <= len(card.terms)


def _bandings(order: Ints, outcomes: int) -> Iterator[Ints]:
    """Each outcome's band, or −1: all in order; then either end against the rest; then all but
    one, which may override a score."""

    def banded(chosen: Ints, bands: Ints) -> Ints:
        found = np.full(outcomes, -1, np.int8)
        found[chosen] = bands
        return found

    places = np.arange(len(order))
    yield banded(order, places)
    if 2 < len(order) <= FEW_BANDS:
        yield from (banded(order, places > cut) for cut in (len(order) - 2, 0))
        yield from (banded(np.delete(order, place), places[:-1]) for place in places)


def is_numeric(table: Table) -> bool:
    """Two numbers alone are more likely the names of classes."""
    return len({number for number in map(_number, table.outputs) if not np.isnan(number)}) > 2


def _number(outputs: Outputs) -> float:
    """The one number in these outputs, bare or with a label as in "score: 5"."""
    endings = (output.rpartition(" ")[2] for output in outputs if not output.startswith(ERROR))
    numbers = [float(ending) for ending in endings if NUMBER.fullmatch(ending)]
    return numbers[0] if len(numbers) == 1 and abs(numbers[0]) < 1e15 else np.nan


def _total(
    factors: Sequence[Factor], classes: Sequence[Ints], numbers: Floats, work: Work
) -> Sum | None:
    known = np.flatnonzero(~np.isnan(numbers))
    known = known[sample(len(known), SAMPLE)]
    if len(distinct := np.unique(numbers[known])) < 2:
        return None
    # The highest and the lowest number may be a cap, or an override.
    for left_out in ([], [-1], [0], [0, -1]) if len(distinct) > 4 else ([],):
        rows = known[~np.isin(numbers[known], distinct[left_out])]
        if card := fit_total(factors, [codes[rows] for codes in classes], numbers[rows], work):
            return card
    return None
