"""A DMN model as a system. Gaps and overlaps of its tables show as error outputs."""

from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from knowledge.engine.spelling import quoted
from scoreweb.progress import Progress
from verification.engine.behaviour import Outputs
from verification.engine.columns import Column, apply, constant
from verification.engine.expressions.operators import Failure, Gap, Record
from verification.engine.expressions.tree import Literal
from verification.engine.inputs import Vectors
from verification.engine.space import Space
from verification.systems.base import System, error, outputs_of
from verification.systems.dmn.dialects import Dialect
from verification.systems.dmn.evaluation import results
from verification.systems.dmn.logic import DecisionTable
from verification.systems.dmn.reader import read_model
from verification.systems.dmn.tables import within
from verification.systems.dmn.tracing import Use
from verification.systems.dmn.variables import (
    declared_paths,
    declared_type,
    undeclared,
    uses_of,
    variable,
)


class DecisionModel(System):
    def __init__(self, data: bytes, decision: str = "") -> None:
        self.model = read_model(data, decision)
        self.uses = uses_of(self.model)
        self.inputs = {path: variable(self.model, path, use) for path, use in self.uses.items()}

    def own_space(self) -> Space:
        return Space(tuple(self.inputs.values()), recommendations=self._declared_outputs())

    def also_reads(self) -> Collection[str]:
        return [self.model.labels.get(path, path) for path in declared_paths(self.model)]

    def notes(self) -> tuple[str, ...]:
        model, notes = self.model, []
        if calculated := [self.inputs[path].name for path, u in self.uses.items() if u.calculated]:
            notes.append(
                f"The model compares something that it works out from {quoted(calculated)}. Such "
                "a threshold cannot be read from the file: list values on both of its sides."
            )
        if model.inputs and not model.dialect.camunda and (unknown := undeclared(model, self.uses)):
            notes.append(
                f"The model reads {quoted(unknown)} without declaring it as input data. It is "
                "taken as a variable here, but may be a misspelt name."
            )
        if model.dialect is Dialect.CAMUNDA_7 and (mistyped := _mistyped(self.uses)):
            notes.append(
                f"The column of {quoted(mistyped)} has the type string, but its cells ask for "
                "numbers or booleans, as which it is run here. Camunda 7 first turns the "
                "value into text, which may match none of them: correct the type."
            )
        return tuple(notes)

    def results(self, vectors: Vectors) -> dict[str, Column[Any]]:
        """The value of each final decision, by its name."""
        model, columns = self.model, vectors.columns()
        inputs = {
            path: within(columns[each.name], declared_type(model, path).allowed, each.name, {})
            for path, each in self.inputs.items()
        }
        found = results(model, inputs)
        return {model.decisions[key].name: found[key] for key in model.finals}

    def answer(self, vectors: Vectors, progress: Progress) -> Column[Outputs]:
        found = self.results(vectors)
        answers: Column[Outputs] = constant(())
        for name, column in found.items():
            outputs = apply(partial(_outputs, name if len(found) > 1 else ""), column)
            answers = apply(lambda some, more: outputs_of(some + more), answers, outputs)
        return answers

    def _declared_outputs(self) -> tuple[str, ...]:
        """What the cells of a lone final table say, so that a rule that never wins is found."""
        table = self.model.decisions[self.model.finals[0]].logic
        if self.model.finals[1:] or not isinstance(table, DecisionTable):
            return ()
        if table.aggregation or table.outputs[1:]:
            return ()
        cells = (rule.entries[0] for rule in table.rules)
        return outputs_of([cell.value for cell in cells if isinstance(cell, Literal)])


def _mistyped(uses: Mapping[str, Use]) -> list[str]:
    texts = {path: use.compared for path, use in uses.items() if "string" in use.types}
    return [path for path, met in texts.items() if any(isinstance(e, Decimal | bool) for e in met)]


def _outputs(decision: str, value: Any) -> Outputs:
    answer = _plain(value)
    errors = [error(fault.reason)[0] for fault in _faults(value)]
    return outputs_of([*outputs_of({decision: answer} if decision else answer), *errors])


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return {name: _plain(each) for name, each in value}
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, Gap | Failure) else value


def _faults(value: Any) -> Iterator[Gap | Failure]:
    if isinstance(value, Gap | Failure):
        yield value
    elif isinstance(value, tuple):
        for each in value:
            yield from _faults(each)
