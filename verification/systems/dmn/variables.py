"""The variables of a DMN model, with the values and thresholds that its logic tells."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice

import numpy as np

from scoreweb.errors import InputError
from verification.engine.columns import identity
from verification.engine.expressions.evaluation import holds
from verification.engine.expressions.tree import TESTED, Literal, Node, Scalar, walk
from verification.engine.inputs import Input, Value, around, step_for
from verification.systems.dmn.logic import ItemType, Model
from verification.systems.dmn.tracing import Tracer, Use

MAX_PATHS = 5000
WHOLE = {"integer", "long", "int"}
UNSUPPORTED = ("list", "date", "time", "duration")
# What a text variable is given besides the texts that the model names.
OTHER = "(any other)"
# The one value of a variable that no rule asks about.
ANY = "(any)"


def uses_of(model: Model) -> dict[str, Use]:
    """The inputs that the decisions read, by their dotted paths and in the order declared."""
    traced = Tracer(model).trace_model()
    uses: dict[str, Use] = {}
    for path, use in traced.items():
        declared = declared_type(model, path)
        if declared.components:
            for leaf in _leaves(path, declared):
                uses.setdefault(leaf, traced.get(leaf, Use(read=True)))
                if len(uses) > MAX_PATHS:
                    raise InputError(f"The input “{path}” has too many parts.")
        elif not any(other.startswith(f"{path}.") for other in traced):
            uses[path] = use
    order = {name: at for at, name in enumerate(model.inputs)}
    return dict(sorted(uses.items(), key=lambda item: order.get(_root(model, item[0]), len(order))))


def declared_paths(model: Model) -> list[str]:
    """All that the model can be given, whether its decisions read it or not."""
    parts = (_leaves(name, declared) for name, declared in model.inputs.items())
    return list(islice(chain(model.inputs, *parts), MAX_PATHS))


def undeclared(model: Model, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if _root(model, path) not in model.inputs]


def _root(model: Model, path: str) -> str:
    while path not in model.inputs and "." in path:
        path = path.rpartition(".")[0]
    return path


def declared_type(model: Model, path: str) -> ItemType:
    root = _root(model, path)
    found = model.inputs.get(root, ItemType())
    for part in path.removeprefix(root).split(".")[1:]:
        _check_supported(path, found.base)
        if found.components and part not in found.components:
            raise InputError(f"The model uses “{path}”, but its type has no part “{part}”.")
        found = found.components.get(part, ItemType())
    return found


def _leaves(path: str, declared: ItemType) -> Iterator[str]:
    for name, part in declared.components.items():
        yield from _leaves(f"{path}.{name}", part) if part.components else [f"{path}.{name}"]


def _check_supported(path: str, base: str) -> None:
    if any(word in base.lower() for word in UNSUPPORTED):
        raise InputError(f"The input “{path}” is a {base}, and that type is not supported.")


def variable(model: Model, path: str, use: Use) -> Input:
    """It has no values if the model only calculates with it. The user then lists some."""
    declared = declared_type(model, path)
    if declared.refusal:
        raise InputError(declared.refusal)
    types = {declared.base, *use.types}
    for base in types:
        _check_supported(path, base)
    allowed = [*([declared.allowed] if declared.allowed else []), *use.allowed]
    named = [each.value for test in allowed for each in walk(test) if isinstance(each, Literal)]
    met = named + use.compared
    numbers = sorted({each for each in met if isinstance(each, Decimal)})
    texts = list(dict.fromkeys(each for each in met if isinstance(each, str)))
    listed = [Value(text or "(empty)", text) for text in texts]
    listed += [Value.of(OTHER)] if texts else []
    if "boolean" in types or any(isinstance(each, bool) for each in use.compared):
        listed += [Value.of(False), Value.of(True)]
    whole = bool(types & WHOLE) and all(number == number.to_integral_value() for number in numbers)
    step = Decimal(1) if whole else step_for(numbers)
    unknown = any(each is None for each in met)
    name = model.labels.get(path, path)
    found = Input(name, tuple(listed), tuple(numbers), step if numbers else None, unknown)
    if not found.values and not use.read:
        return Input(name, (Value.of(ANY),))
    asked = use.compared if use.open and not declared.allowed else []
    sides = around([each for each in asked if isinstance(each, Decimal)], step)
    return _only_allowed(found, allowed, [*asked, *sides])


def _only_allowed(found: Input, allowed: list[Node], also: Sequence[Scalar]) -> Input:
    """Keep the values that the type or at least one table allows, and those in `also`."""
    if not allowed or not found.values:
        return found
    count = len(found.values)
    scope = {TESTED: found.column(np.arange(count))}
    passes = np.any([np.broadcast_to(holds(test, scope), count) for test in allowed], axis=0)
    always = set(map(identity, [None, *also]))
    pairs = zip(found.values, passes, strict=True)
    kept = [value for value, fine in pairs if fine or identity(value.meaning) in always]
    return found if len(kept) == count else Input(found.name, tuple(kept))
