"""From a table of text to cases: a plan for each column is proposed, and then carried out."""

from collections.abc import Mapping

from knowledge.engine.ontology import Question
from knowledge.formats.cases.plan import Choices, ColumnPlan, Plan
from knowledge.formats.cases.report import Reading
from knowledge.formats.tables import Table

__all__ = ["Choices", "ColumnPlan", "Plan", "Reading", "answers_to"]


def answers_to(
    table: Table, questions: Mapping[str, Question], choices: Choices | None = None
) -> Reading:
    """A file's answers to given questions, typed and spelled as those questions are."""
    from knowledge.formats.cases.reading import read_answers

    return read_answers(table, questions, choices or Choices())
