"""Evaluates a model's decisions, each for all vectors at once."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from verification.engine.columns import Column, apply, constant
from verification.engine.expressions.evaluation import Scope, evaluate, look_up, record
from verification.engine.expressions.operators import Failure
from verification.systems.dmn.logic import Context, DecisionTable, Invocation, Logic, Model
from verification.systems.dmn.tables import decide


def results(model: Model, inputs: Mapping[str, Column[Any]]) -> dict[str, Column[Any]]:
    """Each decision's result by its id. `inputs` go by their dotted paths."""
    functions: dict[str, Any] = {}
    functions |= {name: partial(_call, model, functions, name) for name in model.functions}
    found: dict[str, Column[Any]] = {}
    for key, decision in model.decisions.items():
        seen = {
            name: look_up(f"it.{output}", {"it": found[other]}) if output else found[other]
            for name, (other, output) in decision.sees.items()
        }
        result = _evaluate(model, decision.logic, _with({**functions, **inputs}, seen))
        for other in decision.needs:
            if any(isinstance(value, Failure) for value in found[other].values):
                result = apply(_unless_failed, found[other], result)
        found[key] = apply(_unwrapped, result) if decision.single else result
    return found


def _with(scope: Scope, named: Mapping[str, Any]) -> dict[str, Any]:
    """A new name also hides the paths that start with it."""
    visible = {path: each for path, each in scope.items() if path.partition(".")[0] not in named}
    return {**visible, **named}


def _unless_failed(required: Any, result: Any) -> Any:
    """An engine gives up on a decision once one that it needs has failed."""
    return required if isinstance(required, Failure) else result


def _unwrapped(value: Any) -> Any:
    return value[0] if type(value) is tuple and len(value) == 1 else value


def _call(model: Model, functions: Scope, name: str, *arguments: Column[Any]) -> Column[Any]:
    function = model.functions[name]
    given = dict(zip(function.parameters, arguments, strict=True))
    return _evaluate(model, function.body, _with(functions, given))


def _evaluate(model: Model, logic: Logic, scope: Scope) -> Column[Any]:
    match logic:
        case DecisionTable():
            return decide(logic, scope)
        case Invocation(name, bindings):
            arguments = (
                _evaluate(model, bindings[each], scope) if each in bindings else constant(None)
                for each in model.functions[name].parameters
            )
            called: Column[Any] = scope[name](*arguments)
            return called
        case Context(entries, result):
            fields: dict[str, Column[Any]] = {}
            for name, entry in entries:
                fields[name] = _evaluate(model, entry, _with(scope, fields))
            return _evaluate(model, result, _with(scope, fields)) if result else record(fields)
    return evaluate(logic, scope)
