"""What a DMN model is read into: decisions, and the kinds of logic that they can have."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from verification.engine.expressions.tree import Node, Scalar
from verification.systems.dmn.dialects import Dialect


@dataclass(frozen=True)
class TableInput:
    label: str
    expression: Node
    allowed: Node | None  # a test
    enforced: bool  # whether any other value is an error
    type: str


@dataclass(frozen=True)
class TableOutput:
    name: str
    ranking: tuple[Scalar, ...]  # the listed output values, highest priority first
    default: Node | None


@dataclass(frozen=True)
class Rule:
    tests: tuple[Node, ...]
    entries: tuple[Node | None, ...]  # None for an empty cell


@dataclass(frozen=True)
class DecisionTable:
    name: str
    policy: str
    aggregation: str
    inputs: tuple[TableInput, ...]
    outputs: tuple[TableOutput, ...]
    rules: tuple[Rule, ...]
    counts_distinct: bool  # whether COUNT takes equal outputs as one

    @property
    def single_hit(self) -> bool:
        return self.policy in ("UNIQUE", "ANY", "FIRST", "PRIORITY")


@dataclass(frozen=True)
class Context:
    entries: tuple[tuple[str, "Logic"], ...]
    result: "Logic | None"


@dataclass(frozen=True)
class Invocation:
    function: str
    bindings: Mapping[str, "Logic"]


Logic = Node | DecisionTable | Context | Invocation


@dataclass(frozen=True)
class Function:
    """A business knowledge model."""

    parameters: tuple[str, ...]
    body: Logic


@dataclass(frozen=True)
class Decision:
    name: str
    logic: Logic
    single: bool  # declared as one value, so that a list of one stands for its item
    needs: tuple[str, ...]  # ids
    # The names under which it sees other decisions: each one's id, and which of its outputs.
    sees: Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class ItemType:
    base: str = ""
    allowed: Node | None = None  # a test
    components: Mapping[str, "ItemType"] = field(default_factory=dict)
    refusal: str = ""  # why an input of this type cannot be read


@dataclass(frozen=True)
class Model:
    decisions: Mapping[str, Decision]  # by id, each after those that it needs
    finals: tuple[str, ...]  # the ids of those whose results are the outputs
    functions: Mapping[str, Function]
    inputs: Mapping[str, ItemType]
    labels: Mapping[str, str]  # the inputs that are known by another name than FEEL's
    not_inputs: frozenset[str]  # the names that stand for a decision or a function
    dialect: Dialect
    has_imports: bool
