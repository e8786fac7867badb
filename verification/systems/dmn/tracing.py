"""Follows a model's logic back to its inputs, to learn what each one is compared with."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import product
from typing import Any

from scoreweb.errors import InputError, inside
from verification.engine.columns import encode, identity
from verification.engine.expressions.evaluation import evaluate
from verification.engine.expressions.tree import (
    COMPARISONS,
    TESTED,
    Call,
    Chain,
    Literal,
    Name,
    Node,
    Operation,
    walk,
)
from verification.systems.dmn.logic import Context, DecisionTable, Invocation, Logic, Model

MAX_STEPS = 3_000_000
MAX_OPTIONS = 256


@dataclass(frozen=True)
class Path:
    """An input, or a part of one, as it is."""

    name: str


@dataclass(frozen=True)
class Choice:
    """One of several things, depending on conditions. A constant is a choice of one."""

    options: tuple[Any, ...]  # paths, constants and WORKED_OUT
    # The inputs from which it can also be calculated.
    sources: frozenset[str] = frozenset()
    fixed: bool = False  # it is always one of these constants

    @cached_property
    def paths(self) -> list[str]:
        return [each.name for each in self.options if isinstance(each, Path)]

    @cached_property
    def constants(self) -> list[Any]:
        return [e for e in self.options if e is not WORKED_OUT and not isinstance(e, Path)]


class Structure(dict[str, Any]):
    """Its parts' origins. Structures can share parts, so each is flattened only once."""

    def __init__(self, parts: "Names") -> None:
        super().__init__(parts)
        self.whole = _choice(parts.values())


WORKED_OUT = object()  # a value that cannot be told from the file
CONDITION = Choice((False, True), fixed=True)
Origin = Path | Choice | Structure
Names = Mapping[str, Origin]


@dataclass
class Use:
    """What the model does with one input."""

    compared: list[Any] = field(default_factory=list)
    allowed: list[Node] = field(default_factory=list)
    types: set[str] = field(default_factory=set)
    open: bool = False  # some table takes values besides the allowed ones
    read: bool = False  # it is more than a column in which no cell asks anything
    calculated: bool = False  # a number worked out from it is compared with something


class Tracer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.uses: dict[str, Use] = {}
        self.steps = 0
        self.in_function = 0

    def trace_model(self) -> dict[str, Use]:
        found: dict[str, Origin] = {}
        for key, decision in self.model.decisions.items():
            seen = {
                name: _part(found[other], output) if output else found[other]
                for name, (other, output) in decision.sees.items()
            }
            with inside(f"The decision “{decision.name}”"):
                found[key] = self.trace(decision.logic, seen)
        self.consume(found[key] for key in self.model.finals)
        return self.uses

    def use(self, path: str) -> Use:
        return self.uses.setdefault(path, Use())

    def consume(self, origins: Iterable[Origin]) -> frozenset[str]:
        """Mark the inputs behind these as needed, and name them."""
        sources: set[str] = set()
        for origin in origins:
            choice = _as_choice(origin)
            sources.update(choice.sources, choice.paths)
        for path in sorted(sources):
            self.use(path).read = True
        return frozenset(sources)

    def trace(self, logic: Logic, names: Names) -> Origin:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise InputError("Its logic, with every call written out, is past the limit of size.")
        match logic:
            case Literal(value):
                return Choice((value,), fixed=True)
            case Name(name):
                return self._name(name, names)
            case DecisionTable():
                return self._table(logic, names)
            case Context(entries, result):
                fields: dict[str, Origin] = {}
                for name, entry in entries:
                    fields[name] = self.trace(entry, {**names, **fields})
                return self.trace(result, {**names, **fields}) if result else Structure(fields)
            case Invocation(name, bindings):
                return self._call(name, {k: self.trace(v, names) for k, v in bindings.items()})
        return self._operation(logic, [self.trace(each, names) for each in logic.operands])

    def _name(self, name: str, names: Names) -> Origin:
        owner, parts = name, list[str]()
        while owner not in names and "." in owner:
            owner, _, part = owner.rpartition(".")
            parts.insert(0, part)
        if owner in names:
            return reduce(_part, parts, names[owner])
        if self.in_function:
            raise InputError(f"A knowledge model uses “{name}”, which is not its parameter.")
        undeclared = owner not in self.model.inputs
        if owner == TESTED or (undeclared and owner in self.model.not_inputs):
            raise InputError(f"It uses “{owner}”, which is not one of its requirements.")
        if undeclared and self.model.has_imports:
            raise InputError(f"“{name}” is not in this file, and imports are not supported.")
        return Path(name)

    def _call(self, name: str, arguments: Names) -> Origin:
        function = self.model.functions[name]
        unbound = dict.fromkeys(function.parameters, Choice((None,), fixed=True))
        self.in_function += 1
        origin = self.trace(function.body, {**unbound, **arguments})
        self.in_function -= 1
        return origin

    def _operation(self, node: Operation | Chain | Call, operands: list[Origin]) -> Origin:
        if isinstance(node, Call) and node.function in self.model.functions:
            parameters = self.model.functions[node.function].parameters
            return self._call(node.function, dict(zip(parameters, operands, strict=True)))
        sign = _sign(node)
        if sign == "meets" and operands[1] is CONDITION:
            return CONDITION
        if sign in (*COMPARISONS, "in", "meets"):
            self._compare(*operands)
            self._compare(*reversed(operands))
            return CONDITION
        if sign in ("and", "or", "not", "if"):
            for condition in operands[:1] if sign == "if" else operands:
                self._compare(condition, Choice((True,)))
            return _either(operands[1:]) if sign == "if" else CONDITION
        if sign == "list":
            return _choice(operands)
        options = [_as_choice(each).options for each in operands]
        if not all(map(_is_fixed, operands)) or math.prod(map(len, options)) > MAX_OPTIONS:
            return Choice((WORKED_OUT,), self.consume(operands))
        cases = list(product(*options))
        self.steps += len(cases)
        scope = {str(at): encode(values) for at, values in enumerate(zip(*cases, strict=True))}
        results = evaluate(replace(node, operands=tuple(map(Name, scope))), scope)
        return Choice(tuple(results.values), fixed=True)

    def _compare(self, origin: Origin, other: Origin) -> None:
        self.consume([origin])
        tested, against = _as_choice(origin), _as_choice(other)
        moving = bool(against.sources) or len(against.constants) < len(against.options)
        for path in tested.paths:
            self.use(path).compared += against.constants
            self.use(path).calculated |= moving
        for name in tested.sources:
            self.use(name).calculated = True

    def _table(self, table: DecisionTable, names: Names) -> Origin:
        for at, column in enumerate(table.inputs):
            tested = self.trace(column.expression, names)
            scope, allowed = {**names, TESTED: tested}, column.allowed
            if allowed and not _stands_alone(allowed):
                self.trace(allowed, scope)
                allowed = None
            if isinstance(tested, Path):
                use = self.use(tested.name)
                use.types.add(column.type)
                use.allowed += [allowed] if allowed else []
                use.open |= not (allowed and column.enforced)
            else:
                self.consume([tested])
            for test in {id(rule.tests[at]): rule.tests[at] for rule in table.rules}.values():
                self._compare(self.trace(test, scope), Choice((True,)))
        outputs = {}
        for at, output in enumerate(table.outputs):
            cells = [*(rule.entries[at] for rule in table.rules), output.default]
            origins = [self.trace(cell, names) for cell in cells if cell]
            sources = self.consume(origins)
            if table.aggregation in ("SUM", "COUNT"):
                outputs[output.name] = Choice((WORKED_OUT,), sources)
            else:
                outputs[output.name] = (_either if table.single_hit else _choice)(origins)
        return Structure(outputs) if table.outputs[1:] else outputs[table.outputs[0].name]


def _stands_alone(test: Node) -> bool:
    """Whether it can be tried on a value with nothing else of the model."""
    others = (each for each in walk(test) if isinstance(each, Name | Call))
    return all(_sign(e) == "not" if isinstance(e, Call) else e.name == TESTED for e in others)


def _sign(node: Operation | Chain | Call) -> str:
    if isinstance(node, Chain):
        return node.operators[0]
    return node.function if isinstance(node, Call) else node.operator


def _as_choice(origin: Origin) -> Choice:
    if isinstance(origin, Structure):
        return origin.whole
    return origin if isinstance(origin, Choice) else Choice((origin,))


def _is_fixed(origin: Origin) -> bool:
    return isinstance(origin, Choice) and origin.fixed


def _either(origins: list[Origin]) -> Choice:
    return replace(_choice(origins), fixed=bool(origins) and all(map(_is_fixed, origins)))


def _choice(origins: Iterable[Origin]) -> Choice:
    options: dict[Any, Any] = {}
    sources: frozenset[str] = frozenset()
    for choice in map(_as_choice, origins):
        options |= {identity(option): option for option in choice.options}
        sources |= choice.sources
    return Choice(tuple(options.values()), sources)


def _part(origin: Origin, name: str) -> Origin:
    if isinstance(origin, Structure):
        return origin.get(name) or Choice((None,), fixed=True)
    if isinstance(origin, Path):
        return Path(f"{origin.name}.{name}")
    parts = (_part(each, name) if isinstance(each, Path) else each for each in origin.options)
    return Choice(tuple(parts), origin.sources)
