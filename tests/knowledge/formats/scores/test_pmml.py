from dataclasses import replace
from xml.etree import ElementTree

import pytest

from knowledge.formats.scores.pmml import write_pmml
from tests.knowledge.rule_bases import naive, random_patients, random_rule_base


@pytest.fixture(scope="module")
def evaluator():
    from pypmml import Model

    yield lambda rule_base: Model.fromString(write_pmml(rule_base, "Synthetic").decode())
    Model.close()


def flat(patient):
    fields = dict(patient)
    if (drugs := fields.pop("drugs", None)) is not None:
        fields |= {f"drugs: {drug}": "yes" if drug in drugs else "no" for drug in "abc"}
    return fields


@pytest.mark.needs("java")
@pytest.mark.parametrize("seed", range(12))
def test_pypmml_gives_the_same_totals_states_and_risks(evaluator, seed):
    rule_base = random_rule_base(seed)
    if seed % 3 == 0:
        rule_base = rule_base.only("flu")
    model = evaluator(rule_base)
    for patient in random_patients(seed, 25):
        given = dict(model.predict(flat(patient) or {"age": None}))
        for score in rule_base.scores:
            name, expected = score.diagnosis, naive(rule_base, score.diagnosis, patient)
            assert given[name] == expected["state"]
            for kind in ("total", "unanswered"):
                assert given[f"{name} {kind}"] == expected[kind], (kind, patient)
            assert given[f"{name} risk"] == pytest.approx(score.risk.at(expected["total"]))


def test_every_characteristic_ends_with_an_attribute_that_is_always_true_and_worth_nothing():
    rule_base = random_rule_base(0)
    scores = (replace(rule_base.scores[0], rules=()), *rule_base.scores[1:])
    root = ElementTree.fromstring(write_pmml(replace(rule_base, scores=scores), "<b>x</b>"))
    characteristics = root.findall(".//{*}Characteristic")
    assert len(characteristics) == 1 + sum(len(score.rules) for score in scores)
    for *_, last in characteristics:
        assert last.get("partialScore") == "0"
        assert last.find("{*}True") is not None
    assert root.find("{*}Header").get("description") == "<b>x</b>"
