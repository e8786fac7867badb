"""Findings and thresholds in the words of a printed score card."""

import math
from collections.abc import Mapping

from knowledge.engine.findings import Finding, IntervalFinding, StateFinding
from knowledge.engine.intervals import Cutoff, Interval, number_text
from knowledge.engine.ontology import Question
from knowledge.engine.scale import Scale, signed
from knowledge.engine.score import Thresholds
from knowledge.engine.spelling import natural


def subject(finding: Finding) -> str:
    return finding.diagnosis if isinstance(finding, StateFinding) else finding.question


def condition(finding: Finding, questions: Mapping[str, Question]) -> str:
    """What the subject has to be, as in "≥ 40 and < 60 years"."""
    if isinstance(finding, StateFinding):
        return f"score is {finding.state}"
    if isinstance(finding, IntervalFinding):
        question = questions.get(finding.question)
        return f"{interval_text(finding.interval)} {question.unit if question else ''}".strip()
    return " or ".join(finding.values)


def finding_text(finding: Finding, questions: Mapping[str, Question]) -> str:
    joint = " " if isinstance(finding, IntervalFinding | StateFinding) else ": "
    return f"{subject(finding)}{joint}{condition(finding, questions)}"


def reading_order(finding: Finding) -> tuple[object, ...]:
    """Sorts by question, with intervals from low to high, and other scores' states last."""
    start = finding.interval.start if isinstance(finding, IntervalFinding) else None
    place = start or Cutoff(-math.inf), natural(str(finding))
    return isinstance(finding, StateFinding), natural(subject(finding)), *place


def interval_text(interval: Interval) -> str:
    start, end = interval.start, interval.end
    if start and end and start.value == end.value:
        return f"= {number_text(start.value)}".replace("-", "−")
    return str(interval).replace(">=", "≥").replace("<=", "≤").replace("-", "−")


def total_text(total: int) -> str:
    return signed(total).removeprefix("+")


def totals_text(lowest: int | None, highest: int | None) -> str:
    """A range of totals. None leaves a side open."""
    if lowest is None:
        return "any total" if highest is None else f"{total_text(highest)} or less"
    if highest is None:
        return f"{total_text(lowest)} or more"
    return " to ".join(dict.fromkeys([total_text(lowest), total_text(highest)]))


def risk_text(risk: float) -> str:
    """Never 0% or 100%: no fitted risk is certain."""
    if risk < 0.001 or risk > 0.99:
        return "< 0.1%" if risk < 0.5 else "> 99%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}"


def thresholds_text(thresholds: Thresholds) -> str:
    bands = [band for band in reversed(thresholds.bands()) if band[0] != "unclear"]
    return ", ".join(f"{state} at {totals_text(low, high)}" for state, low, high in bands)


def points_text(points: int, scale: Scale) -> str:
    """With the name of their category, if it has one: "+4 S2"."""
    return f"{signed(points)} {scale.category(points)}".strip()


def points_choices(scale: Scale) -> list[tuple[int, str]]:
    """From the highest down."""
    return [(points, points_text(points, scale)) for points in sorted(scale.categories)[::-1]]


def scale_text(scale: Scale) -> str:
    return ", ".join(points_text(points, scale) for points in sorted(scale.categories))
