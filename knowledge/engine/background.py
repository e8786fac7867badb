"""What abnormality and partition knowledge say against a rule."""

from collections.abc import Iterable

from knowledge.engine.findings import AnswerFinding, StateFinding, ValueFinding
from knowledge.engine.intervals import Interval, between
from knowledge.engine.ontology import Ontology, Question
from knowledge.engine.score import Rule


def objection(ontology: Ontology, diagnosis: str, rule: Rule) -> str | None:
    """A sentence on how the rule goes against the background knowledge, if it does."""
    finding = rule.finding
    if isinstance(finding, StateFinding) or finding.question not in ontology.questions:
        return None
    question = ontology.questions[finding.question]
    if not shares_partition(ontology, diagnosis, question):
        return f"“{question.name}” and “{diagnosis}” share no partition class."
    if allows_sign(question, finding, rule.points):
        return None
    if rule.points > 0:
        return "A normal finding should not count for a diagnosis."
    return "An abnormal finding should not count against a diagnosis."


def shares_partition(ontology: Ontology, diagnosis: str, question: Question) -> bool:
    """A question or a diagnosis without any class is unrestricted."""
    term = ontology.diagnoses.get(diagnosis)
    if term is None or not term.partitions or not question.partitions:
        return True
    return not term.partitions.isdisjoint(question.partitions)


def allows_sign(question: Question, finding: AnswerFinding, points: int) -> bool:
    """False for positive points on something normal, and negative ones on something abnormal."""
    if isinstance(finding, ValueFinding):
        return (question.normal if points > 0 else question.abnormal).isdisjoint(finding.values)
    ranges = _joined(question.normal_ranges if points > 0 else question.abnormal_ranges)
    interval = finding.interval
    # An interval that only straddles the edge of a range is unrated.
    pieces = [interval, *(each for each in between(question.cutoffs) if within(each, interval))]
    return not any(
        within(rated, interval) or any(within(piece, rated) for piece in pieces) for rated in ranges
    )


def within(inner: Interval, outer: Interval) -> bool:
    starts = outer.start is None or (inner.start is not None and inner.start >= outer.start)
    ends = outer.end is None or (inner.end is not None and inner.end <= outer.end)
    return starts and ends


def _joined(ranges: Iterable[Interval]) -> list[Interval]:
    """The same numbers, with ranges that touch or overlap made one."""
    ranges = list(ranges)
    bounds = [bound for each in ranges for bound in (each.start, each.end) if bound]
    joined: list[Interval] = []
    for piece in between(bounds):
        if any(within(piece, each) for each in ranges):
            touches = joined and joined[-1].end == piece.start
            joined.append(Interval(joined.pop().start if touches else piece.start, piece.end))
    return joined


def is_rated(question: Question) -> bool:
    ranges = question.normal_ranges or question.abnormal_ranges
    return bool(question.normal or question.abnormal or ranges)


def has_knowledge(ontology: Ontology) -> bool:
    """Whether any abnormality or partition knowledge could drop a rule."""
    questions = ontology.questions.values()
    rated = any(map(is_rated, questions))
    classed = any(each.partitions for each in ontology.diagnoses.values())
    return rated or (classed and any(question.partitions for question in questions))
