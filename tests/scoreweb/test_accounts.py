from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from scoreweb.accounts import links, services
from scoreweb.accounts.models import SignInAttempt, User

PASSWORD = "a long test password"
NEW_PASSWORD = {"new_password1": "another long one", "new_password2": "another long one"}


@pytest.fixture
def user(db):
    return User.objects.create_user("tester", password=PASSWORD)


def signed_in(client):
    return client.get("/").status_code == 200


def sign_in(username, password):
    client = Client()
    page = client.post("/accounts/sign-in/", {"username": username, "password": password})
    return signed_in(client), page.text


def test_a_new_installation_has_no_password(db):
    assert not services.administrator().has_usable_password()


def test_a_sign_in_link_works_once(user):
    path, first, second = links.sign_in_path(user), Client(), Client()
    first.get(path)
    assert "used up" in second.get(path, follow=True).text
    assert (signed_in(first), signed_in(second)) == (True, False)


def test_a_password_link_does_not_sign_in(user):
    client = Client()
    client.get(f"/accounts/link/{user.pk}/{links.password_path(user).split('/')[-2]}/")
    assert not signed_in(client)


def test_the_username_may_be_capitalised(user):
    assert sign_in("Tester", PASSWORD)[0]


@pytest.mark.parametrize("username", ["tester", "nobody"])
def test_failed_sign_ins_are_limited_whether_or_not_the_account_exists(user, username):
    for _ in range(services.MAX_ATTEMPTS):
        assert "is wrong" in sign_in(username, "a guess")[1]
    accepted, page = sign_in(username.upper(), PASSWORD)
    assert not accepted
    assert "Wait 15 minutes" in page


def test_the_limit_ends(user):
    for _ in range(services.MAX_ATTEMPTS):
        sign_in("tester", "a guess")
    SignInAttempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert sign_in("tester", PASSWORD)[0]


def test_a_reset_ends_the_old_ways_in_and_gives_a_new_one(user, client_of):
    session, token = client_of(user), services.create_token(user, "script")
    page = client_of(services.administrator()).post(
        f"/accounts/people/{user.pk}/", {"action": "reset"}
    )
    assert not signed_in(session)
    assert services.token_user(token) is None
    assert not sign_in("tester", PASSWORD)[0]

    link, client = page.context["link"], Client()
    client.post(client.get(link).url, NEW_PASSWORD)
    assert sign_in("tester", NEW_PASSWORD["new_password1"])[0]
    assert "no longer works" in Client().get(link, follow=True).text


def test_only_an_administrator_manages_people(user, client_of):
    client = client_of(user)
    assert client.get("/accounts/people/").status_code == 403
    other = services.administrator()
    assert client.post(f"/accounts/people/{other.pk}/", {"action": "reset"}).status_code == 403


def test_a_deactivated_account_has_no_way_in(user, client_of):
    session, token = client_of(user), services.create_token(user, "script")
    admin = client_of(services.administrator())
    admin.post(f"/accounts/people/{user.pk}/", {"action": "deactivate"})
    assert not signed_in(session)
    assert services.token_user(token) is None


def test_changing_a_password_needs_the_old_one(user, client_of):
    client = client_of(user)
    assert client.post("/accounts/me/password/", NEW_PASSWORD).status_code == 200
    client.post("/accounts/me/password/", NEW_PASSWORD | {"old_password": PASSWORD})
    assert signed_in(client)
    assert sign_in("tester", NEW_PASSWORD["new_password1"])[0]


def test_a_token_is_shown_once_and_can_be_revoked(user, client_of):
    client = client_of(user)
    token = client.post("/accounts/me/tokens/", {"name": "script"}).context["token"]
    assert services.token_user(token) == user
    assert token not in client.get("/accounts/me/tokens/").text
    client.post(f"/accounts/me/tokens/{user.tokens.get().pk}/revoke/")
    assert services.token_user(token) is None


def test_a_script_is_told_that_its_session_has_ended(project):
    answer = Client().post(f"/projects/{project.pk}/settings/", headers={"HX-Request": "true"})
    assert answer.status_code == 401
