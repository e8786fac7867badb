"""What a system answered for each input vector. Views, comparisons and reviews start from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

# An error that a system gives for a vector is an output that starts with this.
ERROR = "error: "

Outputs = tuple[str, ...]


@dataclass(frozen=True)
class Variable:
    name: str
    values: tuple[str, ...]  # as the table or the user spells them, in declared order
    # The other values that a value stands for, because the system cannot tell them apart.
    alike: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)

    def covered(self, value: str) -> tuple[str, ...]:
        return (value, *self.alike.get(value, ()))


@dataclass(frozen=True)
class Term:
    """Points for the vectors in which each of these variables has one of the listed values."""

    when: Mapping[str, tuple[str, ...]]
    points: float


@dataclass(frozen=True)
class Sum:
    """A count or a points table over the variables."""

    name: str
    terms: tuple[Term, ...]
    base: float = 0


@dataclass(frozen=True)
class Behaviour:
    """Distinct input vectors, each with its set of recommendations. Excluded ones are absent."""

    variables: tuple[Variable, ...]
    # One array a variable: each vector's position in its `values`, in a small unsigned type.
    codes: tuple[NDArray[Any], ...]
    outcomes: NDArray[np.int32]  # each vector's position in `outputs`
    outputs: tuple[Outputs, ...]  # the distinct sets of recommendations, each one sorted
    derived: tuple[Sum, ...] = ()  # counts and sums that the user declared
    recommendations: tuple[str, ...] = ()  # those that the system is declared to give
    card: Sum | None = None  # the points table of a ScoreWeb score

    @property
    def size(self) -> int:
        return len(self.outcomes)
