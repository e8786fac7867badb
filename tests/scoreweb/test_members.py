import pytest
from django.test import Client
from django.utils import timezone

from scoreweb.accounts.models import User
from scoreweb.errors import InputError
from scoreweb.projects import members
from scoreweb.projects.models import Project, Role

ACCOUNT = {"name": "Test Guest", "password1": "a long password", "password2": "a long password"}


@pytest.fixture
def invite(project, owner, client_of):
    def make(page=""):
        form = {"invitee": "Test Guest", "role": Role.REVIEWER, "days": 7, "page": page}
        return (
            client_of(owner).post(f"/projects/{project.pk}/members/invite/", form).context["link"]
        )

    return make


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def test_an_invitation_admits_one_person(project, invite):
    link = invite(page=f"/projects/{project.pk}/members/")
    assert Client().post(link, ACCOUNT | {"username": "guest"}).url.endswith("/members/")
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 404
    assert roles(project) == {"owner": Role.OWNER, "guest": Role.REVIEWER}


@pytest.mark.parametrize("site", ["http://127.0.0.1:8000", "https://scores.example"])
def test_a_link_that_opens_on_this_computer_only_says_so(project, owner, client_of, settings, site):
    settings.SITE_URL = site
    form = {"invitee": "Test Guest", "role": Role.REVIEWER, "days": 7}
    answer = client_of(owner).post(f"/projects/{project.pk}/members/invite/", form)
    assert ("This computer only" in answer.text) == ("127.0.0.1" in site)


def test_an_invitation_expires(project, invite):
    link = invite()
    project.invitations.update(expires_at=timezone.now())
    assert Client().post(link, ACCOUNT | {"username": "guest"}).status_code == 404
    assert not User.objects.filter(username="guest").exists()


def test_an_invitation_leads_only_into_its_project(project, invite):
    answer = Client().post(invite(page="//elsewhere.example/"), ACCOUNT | {"username": "guest"})
    assert answer.url == project.get_absolute_url()


def test_an_owner_who_tries_the_link_keeps_the_role_and_the_link(project, owner, invite, client_of):
    client_of(owner).post(invite())
    assert (roles(project), project.invitations.count()) == ({"owner": Role.OWNER}, 1)


def test_a_removed_owner_cannot_return_by_an_old_invitation(
    project, owner, engineer, invite, client_of
):
    link = invite()
    members.change_role(project.memberships.get(user=engineer), owner, Role.OWNER)
    members.remove(project.memberships.get(user=owner), engineer)
    assert client_of(owner).post(link).status_code == 404


def test_a_project_keeps_an_owner(project, owner):
    with pytest.raises(InputError, match="needs an owner"):
        members.change_role(project.memberships.get(), owner, Role.REVIEWER)
    with pytest.raises(InputError, match="needs an owner"):
        members.remove(project.memberships.get(), owner)


def test_adding_a_member_shows_in_the_history(project, owner, client_of):
    User.objects.create_user("guest", name="<b>Guest</b>")
    client = client_of(owner)
    client.post(f"/projects/{project.pk}/members/", {"username": "Guest", "role": Role.ENGINEER})
    page = client.get(f"/projects/{project.pk}/history/?text=guest").text
    assert "added &lt;b&gt;Guest&lt;/b&gt; as engineer" in page
    assert "created the project" not in page


def test_deleting_a_project_needs_its_name(project, owner, client_of):
    client, url = client_of(owner), f"/projects/{project.pk}/settings/delete/"
    client.post(url, {"confirmation": "yes"})
    assert Project.objects.exists()
    client.post(url, {"confirmation": project.name})
    assert not Project.objects.exists()
