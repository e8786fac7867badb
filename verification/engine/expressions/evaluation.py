"""Works an expression out for many vectors at once."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from verification.engine.columns import Column, apply, constant
from verification.engine.expressions.operators import (
    FUNCTIONS,
    OPERATORS,
    ORDERS,
    Failure,
    Record,
    guarded,
)
from verification.engine.expressions.tree import (
    COMPARISONS,
    Call,
    Chain,
    ExpressionError,
    Literal,
    Name,
    Node,
    Operation,
    walk,
)

# Names lead to columns, and those of a model's own functions to callables over columns.
Scope = Mapping[str, Any]
MANY_VALUES = 40


def check(node: Node, own_functions: Collection[str] = ()) -> None:
    """Refuse what parses but cannot be worked out."""
    for each in walk(node):
        if isinstance(each, Call) and each.function not in own_functions:
            if each.function not in FUNCTIONS:
                reason = f"The function {each.function}() is not supported."
                raise ExpressionError(reason, each.column)
            _, fewest, most = FUNCTIONS[each.function]
            if not fewest <= len(each.operands) <= most:
                reason = f"{each.function}() is given the wrong number of arguments."
                raise ExpressionError(reason, each.column)
        if isinstance(each, Operation) and _is_test(each):
            reason = "A range or a bound needs something to test, as in “age in [18..65]”."
            raise ExpressionError(reason, each.column)


def _is_test(node: Operation) -> bool:
    return node.operator == "range" or (node.operator in COMPARISONS and len(node.operands) == 1)


def evaluate(node: Node, scope: Scope) -> Column[Any]:
    match node:
        case Literal(value):
            return constant(value)
        case Name(name):
            return look_up(name, scope)
        case Chain(operators, (first, *others)):
            result = evaluate(first, scope)
            for sign, operand in zip(operators, others, strict=True):
                result = apply(guarded(OPERATORS[sign]), result, evaluate(operand, scope))
            return result
    columns = [evaluate(operand, scope) for operand in node.operands]
    if isinstance(node, Call):
        if callable(own := scope.get(node.function)):
            called: Column[Any] = own(*columns)
            return called
        return apply(guarded(FUNCTIONS[node.function][0]), *columns)
    assert isinstance(node, Operation)
    if node.operator == "if":
        return apply(_choose, *columns)
    if node.operator in COMPARISONS and (quick := _compare_sorted(node.operator, *columns)):
        return quick
    return apply(guarded(OPERATORS[node.operator]), *columns)


def holds(node: Node, scope: Scope) -> NDArray[np.bool_]:
    """Where the expression is true, as against false or null."""
    return evaluate(node, scope).where(lambda value: value is True)


def look_up(name: str, scope: Scope) -> Column[Any]:
    """A name, a field of a named structure, or a structure made of the paths below the name."""
    if name in scope:
        column: Column[Any] = scope[name]
        return column
    below = [path.removeprefix(f"{name}.") for path in scope if path.startswith(f"{name}.")]
    if fields := list(dict.fromkeys(path.partition(".")[0] for path in below)):
        return record({field: look_up(f"{name}.{field}", scope) for field in fields})
    owner, dot, field = name.rpartition(".")
    if not dot:
        return constant(None)
    return apply(guarded(partial(_field, field)), look_up(owner, scope))


def record(fields: Mapping[str, Column[Any]]) -> Column[Any]:
    def build(*values: Any) -> Any:
        failures = (value for value in values if isinstance(value, Failure))
        return next(failures, None) or Record(zip(fields, values, strict=True))

    return apply(build, *fields.values()) if fields else constant(Record())


def _field(field: str, value: Any) -> Any:
    if isinstance(value, Record):
        return dict(value).get(field)
    return tuple(_field(field, item) for item in value) if isinstance(value, tuple) else None


def _choose(condition: Any, then: Any, otherwise: Any) -> Any:
    if isinstance(condition, Failure):
        return condition
    return then if condition is True else otherwise


class _Sorted:
    """A column's values of one type in order, and each row's place among them, or -1."""

    def __init__(self, column: Column[Any], kind: type) -> None:
        typed: set[Any] = {value for value in column.values if type(value) is kind}
        self.values = sorted(typed)
        places = {value: place for place, value in enumerate(self.values)}
        self.others = [value for value in column.values if type(value) is not kind]
        other = iter(range(-1, -len(self.others) - 1, -1))
        found = [places[value] if type(value) is kind else next(other) for value in column.values]
        self.places = np.array(found, dtype=np.int32)[column.codes]


_SORTED: WeakKeyDictionary[Column[Any], dict[type, _Sorted]] = WeakKeyDictionary()


def _compare_sorted(sign: str, left: Column[Any], right: Column[Any]) -> Column[Any] | None:
    """Compare many values with one by bisection: a table can have thousands of bounds."""
    if len(left.values) < MANY_VALUES or len(right.codes) != 1:
        return None
    bound = right.values[right.codes[0]]
    if not isinstance(bound, Decimal | str):
        return None
    kinds = _SORTED.setdefault(left, {})
    if type(bound) not in kinds:
        kinds[type(bound)] = _Sorted(left, type(bound))
    ranked = kinds[type(bound)]
    low, high = bisect_left(ranked.values, bound), bisect_right(ranked.values, bound)
    compare: Callable[[int, int], bool] = ORDERS.get(sign) or (
        lambda side, zero: (side == zero) == (sign == "=")
    )
    others = [guarded(OPERATORS[sign])(value, bound) for value in ranked.others]
    sides = (ranked.places >= low).astype(np.int32) + (ranked.places >= high)
    codes = np.where(ranked.places < 0, 2 - ranked.places, sides)
    return Column([compare(side, 0) for side in (-1, 0, 1)] + others, codes)
