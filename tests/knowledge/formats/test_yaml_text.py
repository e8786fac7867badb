import pytest

from knowledge.formats.text import decode
from knowledge.formats.yaml_text import dump_yaml, load_yaml
from scoreweb.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_usual_encodings_need_no_name(encoding):
    assert decode("Größe – µl".encode(encoding)) == "Größe – µl"


def test_a_named_encoding_is_used_or_refused():
    assert decode("боль".encode("windows-1251"), "windows-1251") == "боль"
    for name in ("utf-8", "no such encoding"):
        with pytest.raises(InputError, match="cannot be read as"):
            decode(b"\xe1\xee\xeb\xfc", name)


def test_scalars_stay_as_typed():
    document = load_yaml(b"no: [yes, 0, 007, 1.10, null, 12:30]\nempty:\nquoted: ''")
    assert document == {
        "no": ["yes", "0", "007", "1.10", "null", "12:30"],
        "empty": None,
        "quoted": "",
    }
    assert load_yaml(dump_yaml(document | {"empty": "~"})) == document | {"empty": "~"}


def test_aliases_and_merges_work():
    document = load_yaml("a: &grade {type: choice, unit: x}\nb: {<<: *grade, unit: y}\n---\n")
    assert document["b"] == {"type": "choice", "unit": "y"}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "Line 3 .* repeats the key “a”"),
        ("[" * 40 + "]" * 40, "nested deeper"),
        ("[" * 10_000, "nest"),
        (CHAIN, "nested deeper"),
        (LAUGHS, "aliases included"),
        ("a: &a [*a]", "before &a is complete"),
        ("a: !!python/name:os.getcwd x", "has a tag"),
        ("a:\n\tb: 1", "Line 2 is not valid YAML"),
        ("a: 1\n---\nb: 2", "second document"),
        ("a: \x00", "control characters"),
    ],
    ids=range(10),
)
def test_bad_yaml_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        load_yaml(text)
