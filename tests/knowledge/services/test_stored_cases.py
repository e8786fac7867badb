import numpy as np
import pytest

from knowledge.formats.ontology.reader import read_ontology
from knowledge.formats.ontology.writer import write_ontology
from knowledge.services.cases import load_cases
from knowledge.services.imports import import_cases
from knowledge.services.ontology import Terms, apply_ontology, load_ontology, load_terms
from scoreweb.errors import InputError

CSV = b"""patient id,surname,age,grade,fever,pain,signs,diagnoses
A17,Example,63,0,1,left,rash|cough,flu
A17,Example,64,2,0,right,cough,cold|flu
B22,Sample,,3,,,,
"""


@pytest.fixture
def version(project, owner):
    return import_cases(project, owner, "Ward", "ward.csv", CSV, ["diagnoses"])


def apply(project, text):
    return apply_ontology(project, None, read_ontology(text))


def test_stored_cases_come_back(version):
    cases = load_cases(version)
    assert (version.size, version.patients) == (3, 2)
    np.testing.assert_array_equal(cases.answers["age"], [63, 64, np.nan])
    assert cases.answers["fever"].tolist() == [1, 0, -1]
    assert cases.ontology.questions["signs"].values == ("cough", "rash")
    assert cases.answers["signs"].tolist() == [[1, 1], [1, 0], [-1, -1]]
    assert cases.diagnoses["flu"].tolist() == [True, True, False]
    assert cases.patients.tolist() == [0, 0, 1]
    assert list(load_cases(version, ["pain", "no such question"]).answers) == ["pain"]


def test_an_ontology_turns_stored_numbers_into_choices_and_back(project, version):
    snapshot = Terms.from_json(load_terms(project).to_json())
    apply(project, "questions: {grade: {values: [0, 1, 2]}, fever: {values: [1, 0]}}")
    cases = load_cases(version)
    assert cases.ontology.questions["grade"].values == ("0", "1", "2", "3")
    assert cases.answers["grade"].tolist() == [0, 2, 3]
    assert cases.answers["fever"].tolist() == [0, 1, -1]

    later = import_cases(project, None, "", "ward.csv", CSV, case_base=version.case_base)
    assert load_cases(later, terms=snapshot).answers["grade"].tolist() == [0.0, 2.0, 3.0]
    assert load_cases(later, terms=snapshot).answers["fever"].tolist() == [1, 0, -1]
    apply(project, "questions: {grade: {type: number}}")
    assert load_cases(later).answers["grade"].tolist() == [0.0, 2.0, 3.0]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("pain: {type: number}", "not numbers"),
        ("pain: {type: yes/no}", "has the values"),
        ("grade: {type: yes/no}", "other answers"),
        ("signs: {type: choice}", "several answers"),
    ],
)
def test_a_type_that_would_lose_answers_is_refused(project, version, entry, cause):
    with pytest.raises(InputError, match=cause):
        apply(project, f"questions: {{{entry}}}")


def test_specific_terms_count_as_general_ones(project, version):
    apply(
        project,
        """
        questions: {fever: {parents: [unwell]}, unwell: {}}
        diagnoses:
          {flu: {parents: [viral, febrile]}, cold: {parents: viral}, viral: {}, febrile: {}}
        """,
    )
    cases = load_cases(version, ["unwell"])
    assert {name: each.tolist() for name, each in cases.answers.items()} == {"unwell": [1, 0, -1]}
    assert cases.diagnoses["viral"].tolist() == [True, True, False]


def test_knowledge_given_before_the_cases_waits_for_their_type(project):
    apply(project, "questions: {Age: {partitions: [history]}, pain: {normal: [none]}}")
    assert read_ontology(write_ontology(load_ontology(project))).untyped == {"Age"}
    cases = load_cases(import_cases(project, None, "Ward", "ward.csv", CSV))
    age, pain = (cases.ontology.questions[name] for name in ("Age", "pain"))
    assert (age.type, age.partitions, cases.ontology.untyped) == ("number", {"history"}, set())
    assert pain.values == ("none", "left", "right")
    assert cases.answers["pain"].tolist() == [1, 2, -1]
