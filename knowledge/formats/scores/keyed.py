"""Parts of a draft as stored: JSON that names terms by their keys, and so outlives a rename."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from knowledge.engine.editing.draft import Basics, Change, DraftRule, DraftScore, Part
from knowledge.engine.findings import Finding, IntervalFinding, StateFinding, ValueFinding
from knowledge.engine.score import Thresholds
from knowledge.formats.ontology.terms import Terms
from knowledge.formats.scores.document import Document, bounds_document, scale_document
from knowledge.formats.scores.reader import read_bounds, read_scale
from scoreweb.errors import InputError

VERSION = 1


class TermGone(InputError):
    def __init__(self) -> None:
        super().__init__(
            "This needs a question, value or diagnosis that has since been deleted, or has "
            "changed its type."
        )


class Names(dict[str, str]):
    """By key."""

    def __init__(self, keys: Mapping[str, str]) -> None:
        super().__init__({key: name for name, key in keys.items()})

    def __missing__(self, key: str) -> str:
        raise TermGone


class Keyed:
    """Translates between the names of one state of the terms, and their keys."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.questions, self.diagnoses = Names(terms.question_keys), Names(terms.diagnosis_keys)

    def values(self, question: str) -> Names:
        return Names(self.terms.value_keys[question])

    def write_finding(self, finding: Finding) -> Document:
        terms = self.terms
        if isinstance(finding, StateFinding):
            return {"score": terms.diagnosis_keys[finding.diagnosis], "state": finding.state}
        question = {"question": terms.question_keys[finding.question]}
        if isinstance(finding, IntervalFinding):
            return question | bounds_document(finding.interval)
        keys = terms.value_keys[finding.question]
        return {**question, "values": sorted(keys[value] for value in finding.values)}

    def read_finding(self, stored: Mapping[str, Any]) -> Finding:
        if "score" in stored:
            return StateFinding(self.diagnoses[stored["score"]], stored["state"])
        question = self.terms.ontology.questions[self.questions[stored["question"]]]
        if (question.type == "number") == ("values" in stored):
            raise TermGone
        if question.type == "number":
            return IntervalFinding(question.name, read_bounds(stored))
        names = self.values(question.name)
        chosen = {names[key] for key in stored["values"]}
        return ValueFinding(question.name, tuple(v for v in question.values if v in chosen))

    def write(self, part: Part) -> Document:
        if isinstance(part, Basics):
            return {**vars(part), "kind": "basics", "scale": scale_document(part.scale)}
        stored = {**vars(part), "diagnosis": self.terms.diagnosis_keys[part.diagnosis]}
        if isinstance(part, DraftScore):
            return stored | {"kind": "score", "thresholds": asdict(part.thresholds)}
        return stored | {"kind": "rule", "finding": self.write_finding(part.finding)}

    def read(self, stored: Mapping[str, Any]) -> Part:
        fields = dict(stored)
        if (kind := fields.pop("kind")) == "basics":
            return Basics(scale=read_scale(fields.pop("scale")), **fields)
        fields["diagnosis"] = self.diagnoses[fields["diagnosis"]]
        if kind == "score":
            return DraftScore(thresholds=Thresholds(**fields.pop("thresholds")), **fields)
        return DraftRule(finding=self.read_finding(fields.pop("finding")), **fields)

    def write_changes(self, changes: Iterable[Change]) -> Document:
        pairs = [[part and self.write(part) for part in change] for change in changes]
        return {"version": VERSION, "changes": pairs}

    def read_changes(self, stored: Mapping[str, Any]) -> list[Change]:
        return [(old and self.read(old), new and self.read(new)) for old, new in stored["changes"]]

    def write_parts(self, parts: Iterable[Part]) -> Document:
        return {"version": VERSION, "parts": [self.write(part) for part in parts]}

    def surviving_parts(self, stored: Mapping[str, Any]) -> list[Part]:
        """Those whose terms still exist."""
        parts = []
        for part in stored["parts"]:
            try:
                parts.append(self.read(part))
            except TermGone:
                continue
        return parts
