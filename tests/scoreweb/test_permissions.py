"""Every page and API route, tried by those who should not get far."""

import re

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from scoreweb.accounts.models import User
from scoreweb.accounts.services import create_token
from scoreweb.archives.tables import path_to_project
from scoreweb.projects.models import Role
from scoreweb.projects.services import create_project
from tests.crawling import body, crawl
from tests.loop import CASE_DATA, MARKUP, whole_project

PUBLIC = {
    *("health", "api:openapi-json", "api:openapi-view", "api:api-root", "projects:join"),
    *("accounts:sign_in", "accounts:sign_out", "accounts:link", "accounts:reset"),
}
ADMINISTRATORS = {"accounts:people", "accounts:change"}


def names(text):
    return re.compile("|".join(text.split()))


REVIEWER_READS = names("""
    projects:(overview|members) jobs:status
    api:(follow_job|follow_run|list_rule_bases|list_systems|fetch_scores|fetch_view|fetch_comparison)
    verification:(systems?|run|run_details|run_table|run_view|view(_trace)?|compare|comparison)
    verification:(view|comparison)_(drawing|branch|export)
    verification:(guidelines?|guideline_(version|download|picture|page|region|words|find))
    verification:(reviews?|review_(branch|passage|summary|dossier|dossier_json))
""")
REVIEWER_POSTS = names("""
    api:diagnose_a_patient projects:remove_member
    verification:review_(verdict|restore|keep|comment|mark|summary)
""")


def routes(patterns=None, prefix="/", space=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(each, "url_patterns"):
            inner = f"{space}{each.namespace}:" if each.namespace else space
            yield from routes(each.url_patterns, prefix + str(each.pattern), inner)
        else:
            yield space + each.name, prefix + str(each.pattern)


def address(route, project, rows_of):
    """A parameter such as `case_base_id` takes a row of that table, from the project `rows_of`."""
    tables = {table.__name__.lower(): table for table in apps.get_models()}

    def value(match):
        name = match[1].removesuffix("_id").replace("_", "")
        if name == "project":
            return str(project.pk)
        if name not in tables or name in ("user", "apitoken"):
            return "1"
        rows = tables[name].objects.filter(**{path_to_project(tables[name]): rows_of.pk})
        return str(rows.earliest("pk").pk)

    return re.sub(r"<(?:\w+:)?(\w+)>", value, route)


def everything():
    tables = [each for each in apps.get_models() if each._meta.app_label != "sessions"]
    return [list(table.objects.order_by("pk").values_list()) for table in tables]


def visitor(user=None):
    """Carries both a session and a token, and asks with each method."""
    token = create_token(user, "test") if user else "none"
    client = Client(headers={"Authorization": f"Bearer {token}"})
    if user:
        client.force_login(user)

    def ask(url):
        answers = client.get(url), client.post(url, {"name": "x"})
        return {each.request["REQUEST_METHOD"]: each for each in answers if each.status_code != 405}

    return ask


@pytest.fixture
def project(owner):
    return whole_project(owner)


def test_nothing_is_readable_or_writable_that_should_not_be(project, owner, reviewer):
    stranger = User.objects.create_user("stranger")
    elsewhere = create_project(stranger, "Elsewhere")
    anonymous, outsider, insider, head = map(visitor, (None, stranger, reviewer, owner))
    before, faults = everything(), []

    def expect(who, name, answers, allowed):
        assert answers, name
        for method, answer in answers.items():
            if not allowed(method, answer) or CASE_DATA in body(answer):
                faults.append(f"{who}: {method} {name} gave {answer.status_code}")

    def is_sent_away(_, answer):
        return answer.status_code == 401 or "/sign-in/" in answer.get("Location", "")

    for name, route in routes():
        url = address(route, project, project)
        if name not in PUBLIC:
            expect("anonymous", name, anonymous(url), is_sent_away)
        if name in ADMINISTRATORS:
            expect("outsider", name, outsider(url), lambda _, answer: answer.status_code == 403)
        if "project_id" not in route:
            continue
        expect("outsider", name, outsider(url), lambda _, answer: answer.status_code == 404)
        if route.count("_id>") > 1:
            # Its own project in the address, and the other's rows. 422 is about the body.
            mixed = outsider(address(route, elsewhere, project))
            expect("other's row", name, mixed, lambda _, answer: answer.status_code in (404, 422))
        for method, answer in insider(url).items():
            listed = REVIEWER_READS if method == "GET" else REVIEWER_POSTS
            may = listed.fullmatch(name) or ("api" in name and REVIEWER_READS.fullmatch(name))
            expect(
                "reviewer", name, {method: answer}, lambda _, a, m=may: m or a.status_code == 403
            )
    assert faults == []
    assert everything() == before

    # The refusals mean something only if the addresses are real.
    for name, route in routes():
        if "project_id" in route:
            with transaction.atomic():
                statuses = {
                    each.status_code for each in head(address(route, project, project)).values()
                }
                transaction.set_rollback(True)
            if 403 in statuses or statuses == {404}:
                faults.append(f"owner: {name} gave {statuses}")
    assert faults == []


@pytest.mark.parametrize("role", [Role.REVIEWER, Role.OWNER])
def test_every_link_works_and_names_stay_text(project, client_of, role):
    user = User.objects.create_user("visitor", name=MARKUP)
    project.memberships.create(user=user, role=role)
    pages = {url: answer for url, answer in crawl(client_of(user), project.get_absolute_url())}
    texts = {url: body(answer) for url, answer in pages.items()}
    assert [url for url, answer in pages.items() if answer.status_code >= 400] == []
    marked_up = [url for url in pages if "ml" in pages[url]["Content-Type"].replace("yaml", "")]
    assert [url for url in marked_up if MARKUP in texts[url]] == []
    assert any(CASE_DATA in text for text in texts.values()) == (role == Role.OWNER)


def test_an_id_past_the_database_s_range_is_not_found(owner):
    project, ask = create_project(owner, "Empty"), visitor(owner)
    for name, route in routes():
        for first in (project.pk, 10**30)[route.count("<") < 2 :] if "project_id" in route else ():
            url = re.sub(r"<.*?>", str(10**30), route.replace("<int:project_id>", str(first)))
            assert {each.status_code for each in ask(url).values()} <= {404, 422}, name
