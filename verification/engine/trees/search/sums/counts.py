"""Find counts, as in "two or more risk factors": variables whose steps can stand for each other."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, product

from verification.engine.behaviour import Sum, Term
from verification.engine.trees.search.diagram import CONFLICT, Diagram
from verification.engine.trees.search.sums.cards import MAX_POINTS, Factor

MIN_MEMBERS = 3

# A variable's level in the diagram, and its classes in the order of their points.
Ladder = tuple[int, list[int]]


def find_counts(diagram: Diagram, table: int, factors: Mapping[int, Factor]) -> Iterator[Sum]:
    """`factors` are by level in the diagram."""

    def at(one: int, step: int, other: int, other_step: int) -> int:
        part = diagram.cut(table, one)[factors[one].groups[step][0]]
        return diagram.cut(part, other)[factors[other].groups[other_step][0]]

    def alike(one: Ladder, other: Ladder) -> bool:
        """Whether a step up on one ladder always does what a step up on the other does."""
        steps = product(pairwise(one[1]), pairwise(other[1]))
        pairs = [
            (at(one[0], high, other[0], other_low), at(one[0], low, other[0], other_high))
            for (low, high), (other_low, other_high) in steps
        ]
        if any(diagram.join(*pair) == CONFLICT for pair in pairs):
            return False
        return any(diagram.overlap(*pair) for pair in pairs)

    teams: list[list[Ladder]] = []
    for level, factor in factors.items():
        if len(up := list(range(len(factor.groups)))) > MAX_POINTS:
            continue
        for team, ladder in product(teams, [(level, up), (level, up[::-1])]):
            if alike(team[0], ladder):
                team.append(ladder)
                break
        else:
            teams.append([(level, up)])
    for team in teams:
        if len(team) >= MIN_MEMBERS:
            yield _count([(factors[level], classes) for level, classes in team])


def _count(ladders: list[tuple[Factor, list[int]]]) -> Sum:
    def awkward(end: int) -> tuple[int, int]:
        """How badly the count reads if this end of the ladders scores nothing."""
        absent = sum(f.absent not in (None, classes[end]) for f, classes in ladders)
        return absent, -sum(len(f.groups[classes[end]]) for f, classes in ladders)

    direction = -1 if awkward(-1) < awkward(0) else 1
    terms = tuple(
        Term({factor.variable.name: factor.values([index])}, points)
        for factor, classes in ladders
        for points, index in enumerate(classes[::direction])
        if points
    )
    return Sum("count", terms)
