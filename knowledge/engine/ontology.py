"""Questions and diagnoses, with the expert's background knowledge about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from knowledge.engine.intervals import Cutoff, Interval

QuestionType = Literal["choice", "yes/no", "multiple", "number"]
YES_NO = ("no", "yes")


@dataclass(frozen=True)
class Question:
    name: str
    type: QuestionType
    values: tuple[str, ...] = ()
    unit: str = ""
    step: float | None = None  # the precision that numbers are recorded with
    cutoffs: tuple[Cutoff, ...] = ()
    normal: frozenset[str] = frozenset()
    abnormal: frozenset[str] = frozenset()
    normal_ranges: tuple[Interval, ...] = ()
    abnormal_ranges: tuple[Interval, ...] = ()
    partitions: frozenset[str] = frozenset()
    # A yes to this yes/no question is also a yes to each of these more general ones.
    parents: tuple[str, ...] = ()
    # A value also counts as each of its more general values.
    value_parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    codes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Diagnosis:
    name: str
    parents: tuple[str, ...] = ()
    partitions: frozenset[str] = frozenset()
    codes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ontology:
    questions: Mapping[str, Question] = field(default_factory=dict)
    diagnoses: Mapping[str, Diagnosis] = field(default_factory=dict)
