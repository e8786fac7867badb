"""Trees and sums that are on their way to being a view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from verification.engine.behaviour import Sum
from verification.engine.trees.search.sections import section_names, shared_subtrees
from verification.engine.trees.search.sums.cards import members
from verification.engine.trees.view import Forest, Node, View, distinct_nodes

# While searching, "the total of this sum" is an output that starts with this.
TOTAL = "\0total of "
# Names that no user can have given. The rest of the name is what the view will call the sum.
FOUND = "\0found "


@dataclass(frozen=True)
class Plan:
    trees: tuple[Node, ...]
    sums: Mapping[str, Sum]
    lines: int

    @staticmethod
    def of(trees: Sequence[Node], offered: Sequence[Sum], forest: Forest) -> "Plan":
        """With the offered sums that the trees use."""
        nodes = distinct_nodes(*trees)
        used = {node.split for node in nodes}
        used |= {o.removeprefix(TOTAL) for n in nodes for o in n.outputs if o.startswith(TOTAL)}
        sums = {card.name: card for card in offered if card.name in used}
        terms = sum(len(card.terms) for card in sums.values())
        return Plan(tuple(trees), sums, shared_subtrees(trees, forest)[0] + terms)

    @cached_property
    def burden(self) -> float:
        """Lines, and more for what makes them hard to check.

        Some sum fits almost any small tree. If it has large points or joint terms, or the tree
        asks again about what it has counted, it is probably not the system's own idea.
        """
        splits = {node.split for node in distinct_nodes(*self.trees)}
        found = [c for name, c in self.sums.items() if name.startswith(FOUND) and name in splits]
        terms = [term for card in found for term in card.terms]
        extra = sum(abs(term.points) / 8 + 2 * (len(term.when) - 1) for term in terms)
        extra += sum(1 + 2 * len(members([card]) & splits) for card in found)
        extra += self.lines / 4 if found else 0
        declared = sum(not name.startswith(FOUND) for name in self.sums)
        return self.lines + extra + 2 * (len(self.trees) - 1) - declared / 100

    def fill(self, view: View, taken: set[str], forest: Forest) -> View:
        """Name the sections and the sums. `taken` holds names that a sum must not get."""
        names = {name: _free_name(name, taken, view) for name in self.sums}
        shared = shared_subtrees(self.trees, forest)[1]
        sections = dict(zip(shared, section_names(), strict=False))
        made: dict[Node, Node] = {}

        def opened(node: Node, see: str | None = None) -> Node:
            totals = [names[o.removeprefix(TOTAL)] for o in node.outputs if o.startswith(TOTAL)]
            outputs = tuple(output for output in node.outputs if not output.startswith(TOTAL))
            total = totals[0] if totals else None
            if see or node.split is None:
                return forest.node(outputs, see=see, total=total)
            branches = tuple(b._replace(node=made[b.node]) for b in node.branches)
            return forest.node(outputs, names.get(node.split, node.split), branches, total=total)

        for node in distinct_nodes(*self.trees):
            made[node] = opened(node, sections.get(forest.saying(node, ())))
        return replace(
            view,
            trees=tuple(made[tree] for tree in self.trees),
            sections={name: opened(node) for node, name in sections.items()},
            sums={names[name]: replace(c, name=names[name]) for name, c in self.sums.items()},
        )


def _free_name(name: str, taken: set[str], view: View) -> str:
    if not name.startswith(FOUND):
        return name
    free = stem = name.rpartition(" ")[2]
    if view.comparison and stem == "score":
        free = stem = "change"
    number = 1
    while free in taken:
        number += 1
        free = f"{stem} {number}"
    taken.add(free)
    return free
