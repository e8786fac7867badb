"""Proposes each column's role, type and codes for “unknown”."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from knowledge.engine.ontology import MAX_VALUES, Ontology, Question, QuestionType
from knowledge.engine.spelling import Spellings, fold, fold_name
from knowledge.formats.cases import identifiers
from knowledge.formats.cases.cells import PADDED, Cells
from knowledge.formats.cases.plan import NO_ANSWERS, Choices, ColumnPlan, Plan
from knowledge.formats.tables import Table
from knowledge.formats.tables.words import (
    ABSENT,
    NO,
    NO_DIAGNOSIS,
    NON_ANSWERS,
    PRESENT,
    UNKNOWN_WORDS,
    YES,
)
from scoreweb.errors import InputError

DIAGNOSIS = re.compile(r"(final )?(diagnos[ie]s|diagnosen?|dx|class|target) ?\d*")
OUT_OF_RANGE = (-9999, -999, -99, -9, 999, 9999, 99999)


class Proposal:
    """The columns of one table, seen with the questions that are known already."""

    def __init__(self, table: Table, ontology: Ontology, source: str = "") -> None:
        """`source` names the case base, in a project that may hold others."""
        self.table, self.ontology = table, ontology
        self.cells = {column.name: Cells(column) for column in table.columns}
        # One file's “column 1” is not another's.
        taken = not {*ontology.questions, *ontology.diagnoses}.isdisjoint(table.names)
        self.prefix = f"{source[:100]}: " if source and taken and not table.has_header else ""
        self.questions = {} if self.prefix else match_questions(table, ontology)
        self.file_codes = file_codes(list(self.cells.values()))

    def plan(self, earlier: Plan | None = None) -> Plan:
        """The proposed plan. A column that an earlier plan has is treated as it was then."""
        earlier = earlier or Plan()
        before = {fold_name(each.column): each for each in earlier.columns}
        columns: list[ColumnPlan] = []
        for name in self.table.names:
            old = before.get(fold_name(name))
            if old and not (old.role == "ignored" and old.reason == NO_ANSWERS):
                columns.append(self.as_before(name, old))
            else:
                columns.append(self.column(name))
        patients = [each for each in columns if each.role == "patient"]
        for extra in sorted(patients, key=lambda each: self.cells[each.column].distinct)[1:]:
            columns[columns.index(extra)] = replace(extra, role="ignored")
        return replace(earlier, columns=tuple(columns))

    def as_before(self, column: str, old: ColumnPlan) -> ColumnPlan:
        """Its question may have been renamed or retyped since."""
        plan = replace(old, column=column)
        if old.role == "question" and (name := question_names(self.ontology).find(old.name)):
            return replace(plan, name=name, type=self.ontology.questions[name].type)
        return plan

    def column(self, name: str) -> ColumnPlan:
        cells, plan = self.cells[name], self.question(name)
        declared = cells.column.declared
        if name in self.questions:
            return plan
        if declared.role == "diagnosis" or DIAGNOSIS.fullmatch(fold_name(name)):
            return self.diagnosis(name)
        if declared.role == "ignored":
            return replace(plan, role="ignored", reason=declared.reason)
        if not cells.filled or cells.share(found(cells, plan.unknown)) == 1:
            return replace(plan, role="ignored", reason=NO_ANSWERS)
        if declared.role == "information":
            return replace(plan, role="information", reason="it describes the record")
        if declared.role == "patient":
            return replace(plan, role="patient", reason="it is the record's id")
        if plan.type != "yes/no" and (reason := identifiers.why_identifier(cells)):
            role = identifiers.is_patient_id(cells)
            return replace(plan, role="patient" if role else "ignored", reason=reason)
        if plan.type == "choice" and not declared.values and is_free_text(cells):
            return replace(plan, role="ignored", reason="it is free text, or its cells all differ")
        return plan

    def question(self, name: str) -> ColumnPlan:
        cells, known = self.cells[name], self.questions.get(name)
        separator = separator_of(cells, ";," if known and known.type == "multiple" else ";")
        if known and known.name not in self.ontology.untyped:
            kind = known.type
        else:
            kind = type_of(cells, separator)
        unknown = self.unknown_codes(cells, kind, known)
        return ColumnPlan(
            name,
            "question",
            kind,
            known.name if known else self.prefix + name,
            unknown,
            (),
            separator,
        )

    def unknown_codes(self, cells: Cells, kind: str, known: Question | None) -> tuple[str, ...]:
        declared = cells.column.declared
        codes = UNKNOWN_WORDS if kind in ("number", "yes/no") else NON_ANSWERS | self.file_codes
        values = {fold(value) for value in (*declared.values, *(known.values if known else ()))}
        if kind == "yes/no":
            values = {"-"}
        codes -= values - NON_ANSWERS
        spelled = [cells.words[at] for at, text in cells.folded.items() if text in codes]
        numbers = out_of_range(cells) if kind == "number" else []
        return tuple(dict.fromkeys([*declared.unknown, *spelled, *numbers]))

    def diagnosis(self, name: str) -> ColumnPlan:
        cells = self.cells[name]
        declared = cells.column.declared
        folded = {text: fold(declared.codes.get(text, text)) for text in cells.texts.values()}
        codes = UNKNOWN_WORDS - NO_DIAGNOSIS
        unknown = (*declared.unknown, *(text for text in folded if folded[text] in codes))
        answers = {whole(folded[text]) for text in folded if text not in unknown}
        plural = not answers and fold_name(name) == "diagnoses"
        if declared.type != "multiple" and answers <= PRESENT | ABSENT and not plural:
            return ColumnPlan(name, "diagnosis", "yes/no", self.prefix + name, unknown)
        none = (
            declared.codes.get(text, text)
            for text, meant in folded.items()
            if meant in NO_DIAGNOSIS or meant.startswith("no ")
        )
        return ColumnPlan(
            name, "diagnosis", "choice", name, unknown, tuple(none), separator_of(cells)
        )

    def chosen(self, choices: Choices, earlier: Plan | None = None) -> Plan:
        """The proposed plan with a command's corrections."""
        columns = {each.column: each for each in self.plan(earlier).columns}
        diagnoses = [self.table.column(name).name for name in choices.diagnoses]
        for name, plan in columns.items():
            if diagnoses and plan.role == "diagnosis" and name not in diagnoses:
                marked = self.cells[name].column.declared.role == "diagnosis"
                other = replace(plan, role="ignored", reason="the file marks it as a diagnosis")
                columns[name] = other if marked else self.question(name)
            elif choices.patient and plan.role == "patient":
                columns[name] = replace(plan, role="ignored")
        for name in (self.table.column(name).name for name in choices.keep):
            columns[name] = self.question(name)
        for name in (self.table.column(name).name for name in choices.ignore):
            if name in diagnoses:
                raise InputError(f"“{name}” cannot hold the diagnoses and be ignored too.")
            columns[name] = replace(columns[name], role="ignored", reason="")
        for name in diagnoses:
            plan = columns[name] if columns[name].role == "diagnosis" else self.diagnosis(name)
            columns[name] = replace(plan, none=plan.none + choices.none)
        if choices.patient:
            name = self.table.column(choices.patient).name
            columns[name] = replace(columns[name], role="patient")
        plans = map(choices.applied, columns.values())
        earlier = earlier or Plan()
        skip = choices.skip_undiagnosed or earlier.skip_undiagnosed
        return Plan(tuple(plans), choices.decimal or earlier.decimal, skip)


def question_names(ontology: Ontology) -> Spellings:
    return Spellings(
        ((name, each.aliases) for name, each in ontology.questions.items()), names=True
    )


def match_questions(table: Table, ontology: Ontology) -> dict[str, Question]:
    """The known question of each column that has one. An exact name has the first claim."""
    names = question_names(ontology)
    columns: dict[str, str] = {name: name for name in table.names if name in ontology.questions}
    for column in table.columns:
        name = names.find(column.name) or names.find(column.declared.label)
        if name and column.name not in ontology.questions:
            columns.setdefault(name, column.name)
    return {column: ontology.questions[name] for name, column in columns.items()}


def found(cells: Cells, codes: tuple[str, ...]) -> list[int]:
    return sorted({position for code in codes for position in cells.find(code)})


def whole(text: str) -> str:
    """1.0 is how pandas and SPSS write 1."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def type_of(cells: Cells, separator: str) -> QuestionType:
    declared = cells.column.declared
    if declared.type in ("number", "multiple", "yes/no"):
        return declared.type
    if is_yes_no(cells):
        return "yes/no"
    if declared.type:
        return declared.type
    if is_numeric(cells):
        return "choice" if cells.distinct <= 3 and is_sex(cells) else "number"
    return "multiple" if any(separator in text for text in cells.words.values()) else "choice"


def is_sex(cells: Cells) -> bool:
    return fold_name(cells.column.name) in ("sex", "gender", "geschlecht")


def is_yes_no(cells: Cells) -> bool:
    if cells.distinct > 30 or is_sex(cells):
        return False
    answers: Counter[str] = Counter(map(fold, cells.column.declared.values))
    for position, text in cells.texts.items() if not answers else ():
        if fold(text) not in UNKNOWN_WORDS - {"none", "nil"}:
            answers[whole(fold(text))] += cells.counts[position]
    words = answers.keys()
    if not words or not words <= YES | NO:
        return False
    return bool(words & YES and words & NO) or words <= {"yes", "no", "true", "false"}


def is_numeric(cells: Cells) -> bool:
    """Whether the column is numbers with a few odd cells, rather than choices such as 2, 3, 5+."""
    is_number = ~np.isnan(cells.numbers)
    numbers = int(cells.counts[is_number].sum())
    odd = [
        at for at, text in cells.folded.items() if not is_number[at] and text not in UNKNOWN_WORDS
    ]
    odd_cells = int(cells.counts[odd].sum())
    if not numbers or is_padded(cells):
        return False
    if odd_cells <= max(0.02 * numbers, numbers > 2):
        return True
    measured = sum(bool(re.match(r"[<>≤≥~]", cells.words[at])) for at in odd)
    return int(is_number.sum()) > max(12, 2 * (len(odd) - measured))


def is_padded(cells: Cells) -> bool:
    """Codes such as 007 are not numbers. An age of 07 among hundreds of others is."""
    padded = cells.matching(PADDED)
    if not padded.any():
        return False
    lengths = {len(text) for text in cells.texts.values() if text.isdigit()}
    if max(lengths) == 2 and cells.distinct > 31:
        return False
    return len(lengths) == 1 or cells.distinct <= 12 or cells.share(padded) > 0.05


def is_free_text(cells: Cells) -> bool:
    distinct = len(set(cells.folded.values())) + cells.distinct - len(cells.words)
    length = sum(len(text) * cells.counts[at] for at, text in cells.words.items()) / cells.filled
    if distinct > MAX_VALUES or (length > 80 and distinct > cells.filled / 2):
        return True
    return distinct > max(20, cells.filled / 4) or distinct == cells.filled >= 10


def separator_of(cells: Cells, signs: str = ";") -> str:
    """“|”, unless another sign joins texts that mostly also stand alone."""
    texts = set(cells.folded.values())
    for sign in signs if not any("|" in text for text in texts) else "":
        parts = {part.strip() for text in texts if sign in text for part in text.split(sign)}
        if len(parts & texts) > max(1, len(parts) / 2):
            return sign
    return "|"


def out_of_range(cells: Cells) -> list[str]:
    """Codes such as 999, where they occur repeatedly and far from all other numbers."""
    is_code = np.isin(cells.plain, OUT_OF_RANGE)
    others = cells.numbers[~is_code & ~np.isnan(cells.numbers)]
    if not is_code.any() or not len(others):
        return []
    return [
        f"{code:.0f}"
        for code, count in zip(cells.plain[is_code], cells.counts[is_code], strict=True)
        if count > 1 and (code > 3 * others.max() if code > 0 else others.min() >= 0)
    ]


def file_codes(columns: list[Cells]) -> frozenset[str]:
    """The words that a file writes in place of empty cells, as R writes NA.

    Only then does such a word mean “unknown” among choices too.
    """
    numeric = [cells for cells in columns if cells.share(~np.isnan(cells.plain)) > 0.5]
    if any(cells.filled < len(cells.column.codes) for cells in numeric):
        return frozenset()
    counts: Counter[str] = Counter()
    for cells in numeric:
        for position, text in cells.folded.items():
            counts[text] += cells.counts[position]
    words = UNKNOWN_WORDS - {"none", "nil"}
    return frozenset(text for text, count in counts.items() if count > 1 and text in words)
