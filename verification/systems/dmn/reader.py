"""Reads the decisions that are asked for, with all that they need. The rest may be anything."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

from knowledge.engine.spelling import quoted, suggestion
from knowledge.formats.scores.json_parts import inside
from scoreweb.errors import InputError
from verification.engine.expressions.evaluation import check
from verification.engine.expressions.parser import parse, parse_test
from verification.engine.expressions.tokens import Vocabulary
from verification.engine.expressions.tree import Call, Literal, Name, Node, walk
from verification.systems.dmn.document import (
    MAX_NESTING,
    ItemTypes,
    check_language,
    name_of,
    place,
    read_document,
    text_of,
    type_of,
)
from verification.systems.dmn.logic import (
    Context,
    Decision,
    DecisionTable,
    Function,
    Invocation,
    Logic,
    Model,
    Rule,
    TableInput,
    TableOutput,
)

MAX_DECISIONS = 2000
MAX_RULES = 20_000
POLICIES = ("UNIQUE", "ANY", "FIRST", "PRIORITY", "COLLECT", "RULE ORDER", "OUTPUT ORDER")
AGGREGATIONS = ("", "SUM", "MIN", "MAX", "COUNT")
LOGIC = ("literalExpression", "decisionTable", "context", "invocation")
OTHER_LOGIC = (
    "list",
    "relation",
    "functionDefinition",
    "conditional",
    "filter",
    "for",
    "every",
    "some",
)
MAX_CALL_DEPTH = 6
NAMED = (
    *("inputData", "decision", "businessKnowledgeModel", "variable"),
    *("itemComponent", "formalParameter", "output"),
)
SINGLE_TYPES = ("string", "number", "boolean")


def read_model(data: bytes, decision: str = "") -> Model:
    """`decision` names the one to verify. Without it, they are all that no other one needs."""
    return Reader(read_document(data)).model(decision)


class Reader:
    def __init__(self, root: Element) -> None:
        check_language(root)
        self.root = root
        self.types = ItemTypes(root)
        decisions = root.findall("decision")
        if len(decisions) > MAX_DECISIONS:
            raise InputError(f"The model has more than the limit of {MAX_DECISIONS:,} decisions.")
        self.decisions = {each.get("id") or name_of(each): each for each in decisions}
        if len(self.decisions) < len(decisions):
            raise InputError("Two decisions have the same id. Give each its own.")
        self.knowledge = {name_of(each): each for each in root.findall("businessKnowledgeModel")}
        self.functions: dict[str, Function] = {}
        self.calling: list[str] = []
        named = (name_of(each) for each in root.iter() if each.tag in NAMED)
        self.known = Vocabulary(filter(None, named))
        self.parsed: dict[tuple[object, str], Node] = {}

    def model(self, wanted: str) -> Model:
        needs = {key: self._needs(element) for key, element in self.decisions.items()}
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            circle = quoted(name_of(self.decisions[key]) for key in error.args[1][1:])
            raise InputError(f"The decisions {circle} need each other in a cycle.") from None
        needed = {key for keys in needs.values() for key in keys}
        finals = [self._find(wanted)] if wanted else [key for key in needs if key not in needed]
        used = set(finals)
        for key in reversed(order):
            used.update(needs[key] if key in used else ())
        inputs = self.root.findall("inputData")
        ours = self.root.get("exporter") == "ScoreWeb"
        return Model(
            decisions={key: self._decision(key, needs[key]) for key in order if key in used},
            finals=tuple(finals),
            functions=self.functions,
            inputs={name_of(i): self.types.named(type_of(i.find("variable"))) for i in inputs},
            labels={name_of(each): each.get("label") or name_of(each) for each in inputs if ours},
            other_decisions=frozenset(map(name_of, self.decisions.values())),
        )

    def _find(self, wanted: str) -> str:
        for key, element in self.decisions.items():
            if wanted in (name_of(element), key, element.get("label")):
                return key
        hint = suggestion(wanted, map(name_of, self.decisions.values()))
        raise InputError(f"The model has no decision “{wanted}”. {hint}")

    def _needs(self, element: Element) -> list[str]:
        links = [each.get("href", "") for each in element.iterfind("*/requiredDecision")]
        for link in links:
            if link.rpartition("#")[2] not in self.decisions:
                raise InputError(
                    f"The decision “{name_of(element)}” needs “{link}”, which is not in this "
                    "file. Imports are not supported."
                )
        return [link.rpartition("#")[2] for link in links]

    def _decision(self, key: str, needs: list[str]) -> Decision:
        element, sees = self.decisions[key], {}
        # Camunda's models call a required decision's result by its id or its outputs' names.
        for other in needs:
            sees[other] = (other, "")
            outputs = self.decisions[other].findall("decisionTable/output")
            for name in filter(None, (output.get("name") for output in outputs)):
                sees[name] = (other, name if outputs[1:] else "")
        inputs = {name_of(each) for each in self.root.iterfind("inputData")}
        sees = {name: seen for name, seen in sees.items() if name not in inputs}
        for other in needs:
            required = self.decisions[other]
            for named in (required, *required.findall("variable")):
                sees[name_of(named)] = (other, "")
        with inside(f"The decision “{name_of(element)}”"):
            logic = self._logic(element, name_of(element), 0)
        single = self.types.named(type_of(element.find("variable"))).base in SINGLE_TYPES
        return Decision(name_of(element), logic, single, sees)

    def _logic(self, holder: Element, name: str, depth: int) -> Logic:
        element = next((each for each in holder if each.tag in LOGIC + OTHER_LOGIC), None)
        if element is None:
            raise InputError("It has no logic: no decision table and no expression.")
        if element.tag in OTHER_LOGIC:
            raise InputError(f"The boxed expression “{element.tag}” is not supported.")
        if depth > MAX_NESTING:
            raise InputError(f"Its logic is nested more than {MAX_NESTING} deep.")
        if element.tag == "literalExpression":
            return self._parse(parse, text_of(element), "The expression")
        if element.tag == "decisionTable":
            return self._table(element, name)
        if element.tag == "invocation":
            return self._invocation(element, name, depth)
        entries = [
            (_named(entry.find("variable")), self._logic(entry, name, depth + 1))
            for entry in element.findall("contextEntry")
        ]
        result = entries.pop()[1] if entries and not entries[-1][0] else None
        return Context(tuple(entries), result)

    def _invocation(self, element: Element, name: str, depth: int) -> Invocation:
        called = " ".join(text_of(element.find("literalExpression")).split())
        parameters = self._function(called).parameters
        bindings = {
            _named(binding.find("parameter")): self._logic(binding, name, depth + 1)
            for binding in element.findall("binding")
            if len(binding) > 1
        }
        for parameter in bindings.keys() - parameters:
            raise InputError(f"“{called}” has no parameter “{parameter}”.")
        return Invocation(called, bindings)

    def _function(self, name: str) -> Function:
        if name in self.functions:
            return self.functions[name]
        logic = self.knowledge[name].find("encapsulatedLogic") if name in self.knowledge else None
        if logic is None or logic.get("kind", "FEEL").upper() not in ("FEEL", "F"):
            raise InputError(f"Calling “{name}” is not supported: it is no FEEL knowledge model.")
        if name in self.calling or len(self.calling) > MAX_CALL_DEPTH:
            raise InputError(f"Recursion, or calls this deep, are not supported (“{name}”).")
        self.calling.append(name)
        with inside(f"“{name}”"):
            body = self._logic(logic, name, 0)
        self.calling.pop()
        self.functions[name] = Function(tuple(map(name_of, logic.findall("formalParameter"))), body)
        return self.functions[name]

    def _parse(self, read: Callable[[str, Vocabulary], Node], text: str, where: str) -> Node:
        """Equal cells give the same node, which lets a table work each out once."""
        if (read, text) not in self.parsed:
            with place(where, text):
                node = read(text, self.known)
                check(node, self.knowledge)
            for call in walk(node):
                if not isinstance(call, Call) or call.function not in self.knowledge:
                    continue
                if len(call.operands) != len(self._function(call.function).parameters):
                    raise InputError(f"“{call.function}” is given the wrong number of arguments.")
            self.parsed[read, text] = node
        return self.parsed[read, text]

    def _optional(self, element: Element | None, where: str) -> Node | None:
        return self._parse(parse, text, where) if (text := text_of(element)) else None

    def _table(self, element: Element, name: str) -> DecisionTable:
        rules = element.findall("rule")
        if len(rules) > MAX_RULES:
            raise InputError(f"The table has more than the limit of {MAX_RULES:,} rules.")
        table = DecisionTable(
            name=name,
            policy=element.get("hitPolicy", "UNIQUE").replace("_", " "),
            aggregation=element.get("aggregation", ""),
            inputs=tuple(map(self._input, element.findall("input"))),
            outputs=tuple(self._output(*each) for each in enumerate(element.findall("output"), 1)),
            rules=tuple(self._rule(rule, f"Rule {at}") for at, rule in enumerate(rules, 1)),
        )
        _check_table(table)
        return table

    def _input(self, element: Element) -> TableInput:
        source = element.find("inputExpression")
        label = element.get("label") or text_of(source)
        expression = self._optional(source, f"The input “{label}”")
        if expression is None:
            if not (variable := element.get("inputVariable") or label):
                raise InputError("An input column has no expression and no label.")
            expression = Name(variable)
        text = text_of(element.find("inputValues"))
        allowed = self._parse(parse_test, text, f"The values of “{label}”") if text else None
        return TableInput(label, expression, allowed, self.types.named(type_of(source)).base)

    def _output(self, number: int, element: Element) -> TableOutput:
        name = " ".join((element.get("name") or element.get("label") or f"output {number}").split())
        text = text_of(element.find("outputValues"))
        allowed = self.types.named(type_of(element)).allowed
        if text not in ("", "-"):
            allowed = self._parse(parse_test, text, f"The values of “{name}”")
        listed = walk(allowed) if allowed else ()
        ranking = tuple(each.value for each in listed if isinstance(each, Literal))
        return TableOutput(name, ranking, self._optional(element.find("defaultOutputEntry"), name))

    def _rule(self, element: Element, where: str) -> Rule:
        tests = (self._parse(parse_test, text_of(e), where) for e in element.findall("inputEntry"))
        entries = (self._optional(entry, where) for entry in element.findall("outputEntry"))
        return Rule(tuple(tests), tuple(entries))


def _named(element: Element | None) -> str:
    return "" if element is None else name_of(element)


def _check_table(table: DecisionTable) -> None:
    if table.policy not in POLICIES or table.aggregation not in AGGREGATIONS:
        named = f"{table.policy} {table.aggregation}".strip()
        raise InputError(f"The hit policy “{named}” is not one of DMN's.")
    if not table.outputs:
        raise InputError("The table has no output column.")
    if table.aggregation and (table.outputs[1:] or table.policy != "COLLECT"):
        raise InputError(f"{table.aggregation} needs the hit policy COLLECT and a single output.")
    if table.policy in ("PRIORITY", "OUTPUT ORDER") and not any(o.ranking for o in table.outputs):
        raise InputError(f"The hit policy {table.policy} needs the output values listed in order.")
    for number, rule in enumerate(table.rules, 1):
        if (len(rule.tests), len(rule.entries)) != (len(table.inputs), len(table.outputs)):
            raise InputError(f"Rule {number} does not have one cell for each column.")
