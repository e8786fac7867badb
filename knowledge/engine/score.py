"""Diagnostic scores, after Atzmueller, Baumeister and Puppe."""

from collections.abc import Mapping
from dataclasses import dataclass

from knowledge.engine.findings import Finding
from knowledge.engine.ontology import Question
from knowledge.engine.scale import Scale


@dataclass(frozen=True)
class Rule:
    finding: Finding
    points: int


@dataclass(frozen=True)
class Thresholds:
    """`probable` and `possible` are at least 1 and `excluded` at most −1, so that a patient with
    no answers is neither diagnosed nor cleared."""

    probable: int
    excluded: int | None = None
    possible: int | None = None


@dataclass(frozen=True)
class Risk:
    """The risk at a total is the logistic function of intercept + slope × total."""

    intercept: float
    slope: float


@dataclass(frozen=True)
class Score:
    diagnosis: str
    rules: tuple[Rule, ...]
    thresholds: Thresholds
    risk: Risk | None = None


@dataclass(frozen=True)
class RuleBase:
    """Scores with all that is needed to apply them: what a scores document holds."""

    scale: Scale
    questions: Mapping[str, Question]
    scores: tuple[Score, ...]
    exclusive: bool = False  # every case has exactly one diagnosis
