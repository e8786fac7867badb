"""What operators and functions do to single values, as in FEEL.

Numbers are decimals of 34 digits. Logic has three values. Whatever makes no sense, such as
`"a" < 1` or a division by zero, is null.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import (
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
    DecimalException,
)
from functools import partial, reduce
from typing import Any

DECIMAL = Context(prec=34, Emax=6144, Emin=-6143)
MAX_TEXT = 10_000
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Record(tuple[tuple[str, Any], ...]):
    """Named values. A plain tuple is a list."""

    __slots__ = ()


@dataclass(frozen=True)
class Gap:
    """A null that remembers which table had no rule."""

    reason: str


@dataclass(frozen=True)
class Failure:
    """An error, which spoils everything that is worked out from it."""

    reason: str


def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with failures and the reasons for nulls passed on."""

    def call(*values: Any) -> Any:
        faults = [value for value in values if isinstance(value, Gap | Failure)]
        if not faults:
            return function(*values)
        if failures := [fault for fault in faults if isinstance(fault, Failure)]:
            return failures[0]
        result = function(*(None if isinstance(value, Gap) else value for value in values))
        return faults[0] if result is None else result

    return call


def decimal_text(number: Decimal) -> str:
    return f"{DECIMAL.normalize(number):f}" if number else "0"


def equal(left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return left is right
    if type(left) is not type(right):
        return None
    if isinstance(left, Record):
        return equal(tuple(sorted(left)), tuple(sorted(right)))
    if isinstance(left, tuple):
        return len(left) == len(right) and reduce(both, map(equal, left, right), True)  # type: ignore[arg-type]
    return bool(left == right)


def same(left: Any, right: Any) -> bool | None:
    """Equality in conditions, where an unknown value might be anything."""
    return None if left is None or right is None else equal(left, right) is True


def order(sign: str, left: Any, right: Any) -> bool | None:
    comparable = type(left) is type(right) and isinstance(left, Decimal | str)
    return bool(ORDERS[sign](left, right)) if comparable else None


def among(value: Any, wanted: Any) -> bool | None:
    if type(wanted) is tuple and type(value) is not tuple:
        return any(equal(value, each) for each in wanted)
    return equal(value, wanted)


def both(left: Any, right: Any) -> bool | None:
    if left is False or right is False:
        return False
    return True if left is True and right is True else None


def either(left: Any, right: Any) -> bool | None:
    return deny(both(deny(left), deny(right)))


def deny(value: Any) -> bool | None:
    return not value if isinstance(value, bool) else None


def numeric(function: Callable[..., Decimal]) -> Callable[..., Decimal | None]:
    def call(*values: Any) -> Decimal | None:
        if not all(isinstance(value, Decimal) for value in values):
            return None
        try:
            result = function(*values)
        except DecimalException:
            return None
        return result if result.is_finite() else None

    return call


_add = numeric(DECIMAL.add)


def add(left: Any, right: Any) -> Any:
    if isinstance(left, str) and isinstance(right, str):
        too_long = len(left) + len(right) > MAX_TEXT
        return (
            Failure(f"a text is longer than {MAX_TEXT:,} characters") if too_long else left + right
        )
    return _add(left, right)


def _rounded(rounding: str, number: Decimal, places: Decimal = Decimal(0)) -> Decimal:
    unit = DECIMAL.scaleb(Decimal(1), -places.to_integral_value(ROUND_FLOOR))
    return number.quantize(unit, rounding, DECIMAL)


def _modulo(number: Decimal, divisor: Decimal) -> Decimal:
    rest = DECIMAL.remainder(number, divisor)
    return DECIMAL.add(rest, divisor) if rest and (rest < 0) != (divisor < 0) else rest


def _over_list(function: Callable[[tuple[Any, ...]], Any]) -> Callable[..., Any]:
    """These functions take one list, or its items one by one."""

    def call(*values: Any) -> Any:
        items = values[0] if len(values) == 1 and type(values[0]) is tuple else values
        return function(items) if items else None

    return call


def _extreme(pick: Callable[..., Any], items: tuple[Any, ...]) -> Any:
    return None if any(order("<", items[0], item) is None for item in items) else pick(items)


def _total(items: tuple[Any, ...]) -> Any:
    start: Any = Decimal(0)
    return reduce(_add, items, start)


def _string(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return Failure("string() of a list or a structure is not supported")
    return f"{value:f}" if isinstance(value, Decimal) else value


OPERATORS: dict[str, Callable[..., Any]] = {
    **{sign: partial(order, sign) for sign in ORDERS},
    "=": equal,
    "!=": lambda left, right: deny(equal(left, right)),
    "same": same,
    "in": among,
    "meets": lambda value, cell: cell is True or among(value, cell) is True,
    "and": both,
    "or": either,
    "+": add,
    "-": numeric(DECIMAL.subtract),
    "*": numeric(DECIMAL.multiply),
    "/": numeric(DECIMAL.divide),
    "**": numeric(DECIMAL.power),
    "negative": numeric(DECIMAL.minus),
    "list": lambda *items: items,
}

ANY = 10_000
# Each function, with the fewest and the most arguments that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int, int]] = {
    "not": (deny, 1, 1),
    "min": (_over_list(partial(_extreme, min)), 1, ANY),
    "max": (_over_list(partial(_extreme, max)), 1, ANY),
    "sum": (_over_list(_total), 1, ANY),
    "mean": (_over_list(lambda items: OPERATORS["/"](_total(items), Decimal(len(items)))), 1, ANY),
    "count": (lambda items: Decimal(len(items)) if type(items) is tuple else None, 1, 1),
    "abs": (numeric(DECIMAL.abs), 1, 1),
    "sqrt": (numeric(DECIMAL.sqrt), 1, 1),
    "exp": (numeric(DECIMAL.exp), 1, 1),
    "log": (numeric(DECIMAL.ln), 1, 1),
    "modulo": (numeric(_modulo), 2, 2),
    "floor": (numeric(partial(_rounded, ROUND_FLOOR)), 1, 2),
    "ceiling": (numeric(partial(_rounded, ROUND_CEILING)), 1, 2),
    "decimal": (numeric(partial(_rounded, ROUND_HALF_EVEN)), 2, 2),
    "string": (_string, 1, 1),
}
