"""Names that look like markup or formulas stay text, on every page and in every export."""

import io
import json
import zipfile
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from knowledge.engine.editing import edits
from knowledge.formats.scores.keyed import Keyed
from knowledge.services.ontology import load_terms
from knowledge.services.scores import relearning
from knowledge.services.scores.comments import comment
from knowledge.services.scores.patients import save_patient
from knowledge.services.scores.saving import save
from knowledge.services.scores.versions import freeze
from knowledge.services.scores.workspace import open_draft
from scoreweb.jobs.runner import run_queued
from tests.knowledge.clinic import ODD, about, key_of, score_url, term_key, url_of, words

MARKUP, FORMULA = "<b>x</b>", "=1+1"
DIAGNOSIS = '=2+2"><b>x</b>'


@pytest.fixture
def client(client_of, owner, draft):
    """Signed in, with markup in every kind of text that the pages show."""
    rule, project = key_of(draft, ODD), draft.project
    project.diagnoses.filter(name="flu").update(name=DIAGNOSIS)
    project.questions.filter(name="cough").update(name=f"{MARKUP} cough", description=MARKUP)
    project.questions.filter(name="temperature").update(unit=MARKUP)
    project.rule_bases.update(name=f"{MARKUP} base")
    keyed = Keyed(load_terms(project))
    save_patient(draft, owner, keyed, MARKUP, {FORMULA: MARKUP}, {DIAGNOSIS: "excluded"})
    freeze(draft, owner, MARKUP)
    save(draft, owner, lambda w: edits.set_status(w.draft, rule, "pinned", MARKUP))
    save(draft, owner, lambda w: edits.set_points(w.draft, rule, 5), reason=MARKUP)
    comment(open_draft(draft), owner, rule, MARKUP)
    return client_of(owner)


def check(html, place):
    page = BeautifulSoup(html, "html.parser")
    assert not page.find("b", string="x"), place
    assert MARKUP in page.text, place


def test_on_the_pages(client, draft, owner):
    routes = ["rule_base", "consultation", "saved_patients", "diagnose_file", "relearn"]
    routes += [f"rule_base_{n}" for n in ("matrix", "settings", "history", "versions", "compare")]
    urls = [url_of(draft, route) for route in (*routes, "rule_base_print")]
    rule = f"?rule={key_of(draft, ODD, DIAGNOSIS)}"
    for route, query in [
        ("score", ""),
        ("score_rule", ""),
        ("score_rule", rule),
        ("score_rule", f"{rule}&status=deleted"),
        ("score_comments", rule),
        ("score_finding", f"?subject={term_key(draft, FORMULA)}"),
        ("score_evidence", f"?why=1&subject={term_key(draft, 'temperature')}&start={MARKUP}"),
    ]:
        urls.append(score_url(draft, route, DIAGNOSIS) + query)
    urls += [
        reverse("knowledge:rule_bases", args=[draft.project_id]),
        reverse("knowledge:score_edit_flips", args=[draft.project_id, draft.edits.first().pk]),
        draft.versions.get().get_absolute_url(),
        f"{url_of(draft, 'consultation')}?patient={draft.patients.get().pk}",
    ]
    for url in urls:
        check(client.get(url).text, url)
    relearning.start(draft, owner, draft.cases, "tuned")
    run_queued()
    proposed = client.get(url_of(draft, "relearn"), {"diagnosis": about(draft, DIAGNOSIS)}).text
    check(proposed, "proposals")
    assert f"{FORMULA} {MARKUP}" in words(proposed)


def test_in_the_answers_to_a_post(client, draft):
    edit = {"diagnosis": about(draft, DIAGNOSIS), "rule": key_of(draft, ODD, DIAGNOSIS)}
    edit |= {"action": "status", "status": "deleted", "reason": MARKUP}
    url = url_of(draft, "edit_rule_base")
    check(client.post(url, edit | {"revision": 1}).json()["notice"], "stale")
    answers = {term_key(draft, FORMULA): term_key(draft, FORMULA, MARKUP)}
    check(client.post(url_of(draft, "save_patient"), answers).text, "patient")
    file = SimpleUploadedFile("a.csv", f"{FORMULA},temperature\n{MARKUP},39\nplain,37\n".encode())
    preview = client.post(url_of(draft, "diagnose_file"), {"file": file}, HTTP_HX_REQUEST="true")
    check(preview.text, "preview")
    file.seek(0)
    results = client.post(url_of(draft, "diagnose_file"), {"file": file}).getvalue().decode()
    assert results.count("'=2+2") == results.count("=2+2") > 0
    check(client.post(url, edit | {"revision": 3}).json()["html"], "deleted")


def test_in_the_exports(client, draft):
    def exported(kind):
        answer = client.get(url_of(draft, "rule_base_export"), {"to": kind})
        assert answer["Content-Disposition"] == f'attachment; filename="bxb-base-draft.{kind}"'
        return answer.content

    assert MARKUP in json.loads(exported("json"))["questions"][FORMULA]["values"]
    check(exported("html"), "cards")
    for kind in ("pmml", "dmn"):
        root = ElementTree.fromstring(exported(kind))
        assert root.find(".//{*}b") is None
        assert {FORMULA, DIAGNOSIS} <= {v for each in root.iter() for v in each.attrib.values()}
    with zipfile.ZipFile(io.BytesIO(exported("xlsx"))) as book:
        parts = [ElementTree.fromstring(book.read(n)) for n in book.namelist() if "xl/" in n]
    assert {FORMULA, MARKUP, DIAGNOSIS} <= {t.text for p in parts for t in p.findall(".//{*}t")}
    assert not any(part.findall(".//{*}f") for part in parts)
