"""Conditions and findings in words."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from knowledge.engine.spelling import counted
from verification.engine.behaviour import ERROR
from verification.engine.trees.view import Branch, Node, Region, View, total_text

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
EMPTY = "(empty)"
UNKNOWN = {"", "unknown", "null"}
# Values that are worded as conditions already, such as "<= 27".
COMPARISONS = ("<", ">", "≤", "≥", "=")
# A longer list of values than this prints as "not" the others, if they are far fewer.
LONG_LIST = 3


def points_text(points: float) -> str:
    return ("+" if points > 0 else "") + total_text(points).replace("-", "−")


def either(words: Sequence[str], last: str = "or") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


class Wording:
    """Words the conditions of one view. A range never spans a value that its branch lacks."""

    def __init__(self, view: View) -> None:
        self.variables = {variable.name: variable for variable in view.variables}
        self.ranges = view.kind not in ("c45", "factorized")
        # Each variable's values, with those that they stand for.
        self._all = {v.name: self.covered(v.name, v.values) for v in view.variables}
        self._numbers = {
            name: sorted(filter(NUMBER.fullmatch, values), key=float)
            for name, values in self._all.items()
        }
        self._said: dict[tuple[str, tuple[str, ...], bool], str] = {}

    def covered(self, name: str, values: Sequence[str]) -> tuple[str, ...]:
        variable = self.variables.get(name)
        return tuple(
            e for value in values for e in (variable.covered(value) if variable else [value])
        )

    def each(self, name: str, values: Sequence[str]) -> list[str]:
        """A condition for each single value."""
        return [_condition(name, [value or EMPTY]) for value in self.covered(name, values)]

    def label(self, parent: Node, branch: Branch) -> str:
        """How a branch reads beside its siblings."""
        variable = self.variables.get(parent.split or "")
        listed = sum(len(each.values) for each in parent.branches)
        # Where a value was not run, <other> would seem to take it in.
        if branch.other and (variable is None or listed == len(variable.values)):
            return f"{parent.split} = <other>"
        return self.branch(parent, branch)

    def branch(self, parent: Node, branch: Branch) -> str:
        """How a branch reads on its own."""
        name = parent.split or ""
        if name not in self.variables:
            totals = sorted((v for each in parent.branches for v in each.values), key=float)
            return _condition(name, _ranges(totals, branch.values, open_from=2))
        grouped = self.ranges and any(len(each.values) > 1 for each in parent.branches)
        return self.condition(name, branch.values, open_ends=grouped)

    def when(self, conditions: Mapping[str, tuple[str, ...]]) -> str:
        parts = [self.condition(name, values) for name, values in conditions.items()]
        return all_of(parts) or "always"

    def condition(self, name: str, values: tuple[str, ...], open_ends: bool = True) -> str:
        key = (name, values, open_ends)
        if key not in self._said:
            self._said[key] = self._word(name, self.covered(name, values), open_ends)
        return self._said[key]

    def _word(self, name: str, values: tuple[str, ...], open_ends: bool) -> str:
        numbers, chosen = self._numbers[name], set(values)
        words = set(self._all[name]).difference(numbers)
        rest = [value for value in self._all[name] if value not in chosen]
        if not numbers and len(values) > LONG_LIST and 0 < 2 * len(rest) < len(values):
            return f"{name} is not {either([value or EMPTY for value in rest])}"
        # Beside a value such as "5 or more", a range with an open end would mislead.
        measured = {word.lower() for word in words} <= UNKNOWN
        open_ends = open_ends and measured and len(numbers) > 2
        # 0, 1, 2 or 1, 2, 3 are grades, not samples from around a threshold.
        grades = numbers[:3] in (["0", "1", "2"], ["1", "2", "3"])
        ranges = _ranges(numbers, chosen, (2 if grades else 1) if open_ends else None)
        if not measured and len(chosen - words) <= 2:
            ranges = [number for number in numbers if number in chosen]
        named = [value or EMPTY for value in values if value in words]
        return _condition(name, [*ranges, *named])


def all_of(conditions: Sequence[str]) -> str:
    if len(conditions) > 1:
        conditions = [f"({each})" if " or " in each else each for each in conditions]
    return " and ".join(conditions)


def _ranges(numbers: Sequence[str], chosen: Collection[str], open_from: int | None) -> list[str]:
    """A run of `open_from` numbers or more, at either end, prints with ≤ or ≥."""
    parts, inside = [], set(chosen)
    for taken, group in groupby(numbers, inside.__contains__):
        run = list(group)
        low, high = run[0] == numbers[0], run[-1] == numbers[-1]
        if not taken:
            continue
        if open_from and len(run) >= open_from and low != high:
            parts.append(f"≤ {run[-1]}" if low else f"≥ {run[0]}")
        else:
            parts.append(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}")
    return parts


def _condition(name: str, parts: Sequence[str]) -> str:
    if not parts:
        return f"{name} has none of its values"
    return f"{name} {'' if parts[0].startswith(COMPARISONS) else '= '}{either(parts)}"


def finding_sentences(view: View) -> Iterator[tuple[str, str]]:
    """Each finding as its kind (error, gap, unused or never) and a sentence."""
    found, wording = view.findings, Wording(view)
    for region in found.errors:
        error = (region.output or "").removeprefix(ERROR)
        gets = f"{_get(region.vectors)} the error “{error}”"
        yield "error", f"{gets}{_where(region, wording)}"
    if (more := found.error_vectors - sum(region.vectors for region in found.errors)) > 0:
        yield "error", f"{_get(more)} other errors."
    if found.gap:
        yield "gap", f"{_get(found.gap.vectors)} no recommendation{_where(found.gap, wording)}"
    if names := [f"“{name}”" for name in found.unused_variables]:
        verb = "changes" if len(names) == 1 else "change"
        yield "unused", f"{either(names, 'and')} never {verb} the output."
    if names := [f"“{name}”" for name in found.never_given]:
        verb = "is" if len(names) == 1 else "are"
        yield "never", f"{either(names, 'and')} {verb} declared, but never recommended."


def _get(vectors: int) -> str:
    return f"{counted(vectors, 'vector')} {'gets' if vectors == 1 else 'get'}"


def _where(region: Region, wording: Wording) -> str:
    where = all_of([wording.condition(*each, open_ends=False) for each in region.where.items()])
    if region.exact:
        return f": all those with {where}." if where else "."
    example = ", ".join(wording.each(n, [v])[0] for n, v in region.example.items())
    return f"{f', all with {where}' if where else ''}. For example: {example}."
