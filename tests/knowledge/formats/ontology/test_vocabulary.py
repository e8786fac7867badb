import pytest
import rdflib

from knowledge.engine.ontology import Ontology
from knowledge.formats.ontology.reader import read_ontology
from knowledge.formats.ontology.subtrees import subtree
from knowledge.formats.ontology.vocabulary import Concept, read_vocabulary
from scoreweb.errors import InputError
from tests.knowledge.described_files import OBO, TURTLE

CONCEPTS = read_vocabulary(OBO.encode())


def test_obo_gives_the_live_terms_of_the_file_itself():
    assert list(CONCEPTS) == ["EX:1", "EX:2", "EX:3", "EX:4"]
    pain = Concept("EX:2", "pain", ("EX:1",), ("ache",), ("ICD10:R52",), 'It "hurts".')
    assert CONCEPTS["EX:2"] == pain
    assert (CONCEPTS["EX:3"].parents, CONCEPTS["EX:4"].parents) == (("EX:1",), ("EX:2", "EX:3"))


@pytest.mark.parametrize("syntax", ["turtle", "xml", "pretty-xml", "nt"])
def test_owl_gives_the_same_terms(syntax):
    saved = rdflib.Graph().parse(data=TURTLE).serialize(format=syntax)
    assert read_vocabulary(saved.encode()) == CONCEPTS


def test_the_symptom_ontology_is_the_same_in_obo_and_owl(shared):
    obo, owl = (
        read_vocabulary((shared / "ontologies" / name).read_bytes())
        for name in ("symp.obo", "symp.owl")
    )
    assert len(obo) == 1020 - 125
    assert obo == owl


def test_an_imported_file_is_not_read(tmp_path):
    (other := tmp_path / "other.ttl").write_text(TURTLE.replace("EX_", "MORE_"))
    linking = TURTLE.replace("elsewhere.owl", other.as_uri())
    assert read_vocabulary(linking.encode()) == CONCEPTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE r [<!ENTITY a SYSTEM "other.txt">]><rdf:RDF>&a;</rdf:RDF>', "entities"),
        ('<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><rdf:RDF/>', "entities"),
        ('<?xml version="1.0"?><Ontology/>', "Save it as RDF/XML or Turtle"),
        ("age,sex\n1,m\n", "cannot be read as OBO"),
        ("", "no terms"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_vocabulary(text.encode())


def test_a_subtree_keeps_only_the_parents_inside_it():
    questions = subtree(CONCEPTS, "EX:2", "questions", Ontology()).questions
    assert {name: each.parents for name, each in questions.items()} == {
        "pain": (),
        "chest pain": ("pain",),
    }
    assert questions["pain"].codes == ("EX:2", "ICD10:R52")


def test_a_subtree_can_be_the_values_of_one_question():
    question = subtree(CONCEPTS, "EX:1", "multiple", Ontology()).questions["symptom"]
    assert question.values == ("chest pain", "chest symptom", "pain")
    assert question.value_parents == {"chest pain": ("pain", "chest symptom")}


def test_a_term_that_the_project_has_is_found_by_its_code_and_keeps_its_type():
    own = read_ontology("questions: {hurts: {type: yes/no, codes: ['EX:4']}, pain: {type: number}}")
    assert list(subtree(CONCEPTS, "EX:2", "questions", own).questions) == ["pain (EX:2)", "hurts"]
