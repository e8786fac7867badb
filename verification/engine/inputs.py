"""The variables of an input space, their values, and batches of input vectors."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from knowledge.engine.spelling import UNSTORABLE
from scoreweb.errors import InputError
from verification.engine.behaviour import Variable
from verification.engine.columns import Codes, Column, code_type, group, identity
from verification.engine.expressions.operators import DECIMAL, decimal_text
from verification.engine.expressions.tree import Scalar

MAX_VALUES = 50_000
FLOAT_DIGITS = 15
# Leading zeros mark a code, such as 007.
NUMBER = re.compile(
    r"[-+]?(?:(?:0|[1-9][0-9]{0,33})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
)
WORDS: dict[str, Scalar] = {"true": True, "false": False}


@dataclass(frozen=True)
class Value:
    label: str  # how people read it
    meaning: Scalar  # what the system is given
    alike: tuple["Value", ...] = ()  # others that it stands for

    @classmethod
    def of(cls, meaning: Scalar) -> "Value":
        if isinstance(meaning, Decimal):
            return cls(decimal_text(meaning), meaning)
        if isinstance(meaning, bool):
            return cls(str(meaning).lower(), meaning)
        return cls("unknown" if meaning is None else meaning, meaning)

    @classmethod
    def read(cls, text: str) -> "Value":
        """A number, true or false where it is spelled as one, and otherwise text."""
        return cls(text, Decimal(text) if NUMBER.fullmatch(text) else WORDS.get(text.lower(), text))


@dataclass(frozen=True)
class Input:
    """A variable. Each threshold adds itself and one step to each side, where bugs sit."""

    name: str
    listed: tuple[Value, ...] = ()
    thresholds: tuple[Decimal, ...] = ()
    step: Decimal | None = None
    unknown: bool = False

    def __post_init__(self) -> None:
        if self.step is not None and self.step <= 0:
            raise InputError(f"The step of “{self.name}” must be above 0.")
        if len(self.values) > MAX_VALUES:
            raise InputError(f"“{self.name}” has more than {MAX_VALUES:,} values.")
        labels: set[str] = set()
        for value in self.values:
            if UNSTORABLE.search(value.label):
                raise InputError(f"A value of “{self.name}” holds a control character.")
            if value.label in labels:
                raise InputError(f"“{self.name}” has the value “{value.label}” twice.")
            labels.add(value.label)

    @cached_property
    def values(self) -> tuple[Value, ...]:
        values = list(self.listed)
        if self.thresholds:
            numbers = {v.meaning: v for v in values if isinstance(v.meaning, Decimal)}
            for number in around(self.thresholds, self.step):
                numbers.setdefault(number, Value.of(number))
            others = [value for value in values if not isinstance(value.meaning, Decimal)]
            values = [numbers[number] for number in sorted(numbers)] + others
        if self.unknown and all(value.meaning is not None for value in values):
            values.append(unknown_among(values))
        return tuple(values)

    @property
    def variable(self) -> Variable:
        alike = {v.label: tuple(other.label for other in v.alike) for v in self.values if v.alike}
        return Variable(self.name, tuple(value.label for value in self.values), alike)

    def column(self, codes: Codes) -> Column[Scalar]:
        return Column([value.meaning for value in self.values], codes)

    def find(self, text: str) -> int | None:
        """The position of the value that this text spells, as `2.0` and `TRUE` spell 2 and true."""
        meaning = Value.read(text).meaning if text else None
        return self._positions.get(text, self._positions.get(identity(meaning)))

    @cached_property
    def _positions(self) -> dict[Any, int]:
        meanings = {identity(value.meaning): at for at, value in enumerate(self.values)}
        return meanings | {value.label: at for at, value in enumerate(self.values)}


def unknown_among(values: Iterable[Value]) -> Value:
    taken = any(each.label == "unknown" for value in values for each in (value, *value.alike))
    return Value("(not answered)" if taken else "unknown", None)


def around(thresholds: Sequence[Decimal], step: Decimal | None) -> list[Decimal]:
    step = step or step_for(thresholds)
    numbers = set()
    for threshold in thresholds:
        # A finer step is lost on a system that takes its numbers as floats.
        side = max(step, Decimal(1).scaleb(threshold.adjusted() - FLOAT_DIGITS + 1))
        numbers |= {DECIMAL.add(threshold, each) for each in (-side, Decimal(0), side)}
    return sorted(numbers)


def step_for(thresholds: Iterable[Decimal]) -> Decimal:
    """The last decimal place that they use, or the next if no value would lie between two."""
    ordered = sorted(set(thresholds))
    step = Decimal(1).scaleb(min([0, *(int(number.as_tuple().exponent) for number in ordered)]))
    crowded = any(number + step == above for number, above in pairwise(ordered))
    return step / 10 if crowded else step


def plain(meaning: Scalar) -> str | int | float | bool | None:
    """The value as Python code and JSON expect it."""
    if isinstance(meaning, Decimal):
        return int(meaning) if int(meaning.as_tuple().exponent) >= 0 else float(meaning)
    return meaning


@dataclass(frozen=True)
class Vectors:
    """A batch of input vectors: for each variable, every vector's position in its values."""

    inputs: tuple[Input, ...]
    codes: tuple[Codes, ...]
    size: int

    def columns(self) -> dict[str, Column[Scalar]]:
        pairs = zip(self.inputs, self.codes, strict=True)
        return {each.name: each.column(codes) for each, codes in pairs}

    def take(self, rows: Codes | slice) -> Self:
        """The vectors at these positions."""
        size = len(range(self.size)[rows]) if isinstance(rows, slice) else len(rows)
        return replace(self, codes=tuple(codes[rows] for codes in self.codes), size=size)

    def distinct(self) -> tuple[Codes, Codes]:
        """Each vector's number among the distinct ones, and one row for each of these."""
        numbers, rows = group(self.codes, [len(each.values) for each in self.inputs])
        return np.broadcast_to(numbers, self.size), rows[: self.size]

    def only(self, names: Sequence[str]) -> "Vectors":
        """The same vectors, with just these variables."""
        places = {each.name: at for at, each in enumerate(self.inputs)}
        inputs = tuple(self.inputs[places[name]] for name in names)
        return Vectors(inputs, tuple(self.codes[places[name]] for name in names), self.size)

    def dicts(self) -> Iterator[dict[str, Any]]:
        """Each vector as plain Python values."""
        names = [each.name for each in self.inputs]
        columns = [
            map([plain(value.meaning) for value in each.values].__getitem__, codes.tolist())
            for each, codes in zip(self.inputs, self.codes, strict=True)
        ]
        rows = zip(*columns, strict=True) if columns else [()] * self.size
        return (dict(zip(names, row, strict=True)) for row in rows)

    def labels(self, row: int) -> list[str]:
        pairs = zip(self.inputs, self.codes, strict=True)
        return [each.values[codes[row]].label for each, codes in pairs]

    def describe(self, row: int) -> str:
        pairs = zip(self.inputs, self.labels(row), strict=True)
        return ", ".join(f"{each.name} = {label}" for each, label in pairs)


def grid(inputs: Sequence[Input], positions: Codes) -> Vectors:
    """The combinations with these numbers. The last variable changes fastest."""
    codes, rest = [], positions
    for each in reversed(inputs):
        count = len(each.values)
        rest, remainder = rest // count, rest
        codes.append((remainder - rest * count).astype(code_type(count)))
    return Vectors(tuple(inputs), tuple(reversed(codes)), len(positions))


def combinations(inputs: Iterable[Input]) -> int:
    return math.prod(len(each.values) for each in inputs)


def joined(inputs: Sequence[Input], batches: Iterable[Vectors]) -> Vectors:
    parts = [grid(inputs, np.arange(0)), *batches]
    codes = tuple(np.concatenate(each) for each in zip(*(p.codes for p in parts), strict=True))
    return Vectors(tuple(inputs), codes, sum(part.size for part in parts))
