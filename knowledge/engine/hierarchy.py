"""Specialisation hierarchies, in which a term may have several more general ones."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from knowledge.engine.spelling import quoted
from scoreweb.errors import InputError

Links = Mapping[str, Iterable[str]]


def inverted(parents: Links) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {}
    for name, above in parents.items():
        for parent in above:
            children.setdefault(parent, []).append(name)
    return children


def reachable(names: Iterable[str], links: Links) -> set[str]:
    """These terms, and all that the links lead to from them."""
    met: set[str] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) not in met:
            met.add(name)
            waiting += links.get(name, ())
    return met


def specific_first(parents: Links) -> list[str]:
    """The terms that are linked at all, each after all that are more specific."""
    order = TopologicalSorter(inverted(parents)).static_order()
    return [name for name in order if name in parents]


def check_hierarchy(parents: Links, kind: str) -> None:
    for name, above in parents.items():
        if missing := [parent for parent in above if parent not in parents]:
            raise InputError(
                f"“{name}” has the parent {quoted(missing[:1])}, which is not listed as a {kind}."
            )
    try:
        specific_first(parents)
    except CycleError as error:
        circle = " → ".join(error.args[1][:12])
        raise InputError(f"A term cannot be more general than itself: {circle}.") from error
