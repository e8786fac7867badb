import enum

import numpy as np
import pytest

from scoreweb.errors import InputError
from tests.verification.systems.spaces import answers_of
from verification.systems.base import outputs_of
from verification.systems.function import VectorisedFunction

SPACE = "variables: {age: {thresholds: [60], unknown: true}, sex: [f, m], smoker: [true, false]}"


def test_a_function_gets_plain_values():
    seen = []
    answers_of(lambda v: seen.append(v["x"]), 'variables: {x: [1, 1.5, "2", true, no, 007, null]}')
    assert {repr(each) for each in seen} == {"1", "1.5", "'2'", "True", "'no'", "'007'", "None"}


@pytest.mark.parametrize(
    ("answer", "outputs"),
    [
        (None, ()),
        (["b", "a", "b", None], ("a", "b")),
        (7.0, ("7",)),
        (0.1 + 0.2, ("0.3",)),
        (np.float32(0.1), ("0.1",)),
        (np.bool_(True), ("true",)),
        (enum.Enum("Risk", "HIGH").HIGH, ("HIGH",)),
        ({"drugs": ["a", "b"], "dose": 5, "note": None}, ("dose: 5", "drugs: a", "drugs: b")),
    ],
)
def test_any_answer_becomes_a_set_of_recommendations(answer, outputs):
    assert outputs_of(answer) == outputs


def test_an_exception_is_an_output_but_a_lost_connection_is_not():
    assert answers_of(lambda v: 1 // v["x"], "variables: {x: [0, 1]}") == {
        ("0",): ("error: ZeroDivisionError: integer division or modulo by zero",),
        ("1",): ("1",),
    }

    def offline(vector):
        raise ConnectionError("no database")

    with pytest.raises(InputError, match=r"could not answer.*no database"):
        answers_of(offline, SPACE)


def plain(v):
    return ["screen"] * (v["age"] is not None and v["age"] >= 60) + ["advise"] * v["smoker"]


@pytest.mark.parametrize(
    ("twin", "vectorised"),
    [
        (plain, lambda v: {"screen": v["age"] >= 60, "advise": v["smoker"]}),
        (lambda v: v["sex"], lambda v: np.where(v["sex"] == "f", "f", "m")),
        (lambda v: 2 * v["smoker"], lambda v: 2 * v["smoker"]),
        (lambda v: [v["sex"], "all"], lambda v: [[sex, "all"] for sex in v["sex"]]),
    ],
)
def test_a_vectorised_function_agrees_with_its_plain_twin(twin, vectorised):
    assert answers_of(VectorisedFunction(vectorised), SPACE) == answers_of(twin, SPACE)


def test_a_vectorised_function_fails_only_for_the_vectors_at_fault():
    def picky(v):
        if (v["x"] == 37).any():
            raise ValueError("not 37")
        return v["x"] > 50

    found = answers_of(VectorisedFunction(picky), f"variables: {{x: {list(range(100))}}}")
    assert found.pop(("37",)) == ("error: ValueError: not 37",)
    assert all(output == (str(int(x) > 50).lower(),) for (x,), output in found.items())


def test_a_vectorised_function_must_answer_every_vector():
    with pytest.raises(InputError, match="one answer for each"):
        answers_of(VectorisedFunction(lambda v: "screen"), SPACE)
