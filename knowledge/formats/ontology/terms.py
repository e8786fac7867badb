"""An ontology with the stable keys of its terms: what stored cases are read under."""

import json
import math
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from knowledge.engine.ontology import YES_NO, Ontology, Question
from knowledge.formats.ontology.reader import from_document
from knowledge.formats.ontology.writer import to_document

Keys = Mapping[str, str]  # by name


@dataclass(frozen=True)
class Terms:
    ontology: Ontology = field(default_factory=Ontology)
    question_keys: Keys = field(default_factory=dict)
    value_keys: Mapping[str, Keys] = field(default_factory=dict)  # by the question's name
    diagnosis_keys: Keys = field(default_factory=dict)
    value_numbers: Mapping[str, float] = field(default_factory=dict)  # by key

    def to_json(self) -> dict[str, Any]:
        """The ontology is text, since a database may reorder the keys of an object."""
        return {
            "version": 1,
            "ontology": json.dumps(to_document(self.ontology)),
            "question_keys": dict(self.question_keys),
            "value_keys": {name: dict(keys) for name, keys in self.value_keys.items()},
            "diagnosis_keys": dict(self.diagnosis_keys),
            "value_numbers": dict(self.value_numbers),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        keys = ("question_keys", "value_keys", "diagnosis_keys", "value_numbers")
        return cls(from_document(json.loads(stored["ontology"])), *(stored[key] for key in keys))

    def holding(self, ontology: Ontology) -> Self:
        """These terms changed to `ontology`. A name keeps its key, and a new name gets one."""
        value_keys, numbers = {}, {}
        for name, question in ontology.questions.items():
            value_keys[name] = keyed(question.values, self.value_keys.get(name, {}))
            for value, key in value_keys[name].items():
                number = self.value_numbers.get(key, number_of(question, value))
                if number is not None:
                    numbers[key] = number
        return replace(
            self,
            ontology=ontology,
            question_keys=keyed(ontology.questions, self.question_keys),
            value_keys=value_keys,
            diagnosis_keys=keyed(ontology.diagnoses, self.diagnosis_keys),
            value_numbers=numbers,
        )


def keyed(names: Any, keys: Keys) -> dict[str, str]:
    return {name: keys.get(name) or secrets.token_hex(8) for name in names}


def number_of(question: Question, value: str) -> float | None:
    if question.type == "yes/no":
        return float(YES_NO.index(value))
    plain = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value, re.ASCII)
    return float(value) if plain and math.isfinite(float(value)) else None
