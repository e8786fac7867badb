"""What a scoring rule looks for. Learning, cards and diagnosing all ask `seen`, so they agree."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from knowledge.engine.casebase import CaseBase, Mask
from knowledge.engine.intervals import Interval
from knowledge.engine.ontology import Question

State = Literal["probable", "possible", "unclear", "excluded"]


@dataclass(frozen=True)
class ValueFinding:
    """The question is answered with one of these values, or with a more specific one."""

    question: str
    values: tuple[str, ...]

    def seen(self, cases: CaseBase) -> Mask:
        answers = cases.answers.get(self.question)
        if answers is None:
            return np.zeros(cases.size, dtype=bool)
        question = cases.ontology.questions[self.question]
        wanted = [self.covers(question, value) for value in question.values]
        if answers.ndim == 2:
            return np.asarray((answers[:, wanted] == 1).any(axis=1))
        # UNKNOWN is −1, and so picks the last entry.
        seen: Mask = np.array([*wanted, False])[answers]
        return seen

    def covers(self, question: Question, value: str) -> bool:
        met, waiting = set(), [value]
        while waiting:
            if (current := waiting.pop()) not in met:
                met.add(current)
                waiting += question.value_parents.get(current, ())
        return not met.isdisjoint(self.values)

    def __str__(self) -> str:
        return f"{self.question} = {' or '.join(self.values)}"


@dataclass(frozen=True)
class IntervalFinding:
    question: str
    interval: Interval

    def seen(self, cases: CaseBase) -> Mask:
        answers = cases.answers.get(self.question)
        if answers is None:
            return np.zeros(cases.size, dtype=bool)
        return self.interval.holds(answers)

    def __str__(self) -> str:
        return f"{self.question} {self.interval}"


@dataclass(frozen=True)
class StateFinding:
    """Another diagnosis's score is in this state."""

    diagnosis: str
    state: State

    def __str__(self) -> str:
        return f"{self.diagnosis} is {self.state}"


AnswerFinding = ValueFinding | IntervalFinding
Finding = AnswerFinding | StateFinding


def identity(finding: Finding) -> Finding:
    """Equal for findings that differ only in the order of their values."""
    if isinstance(finding, ValueFinding):
        return ValueFinding(finding.question, tuple(sorted(finding.values)))
    return finding
