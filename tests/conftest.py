import os
from io import StringIO
from pathlib import Path

import hypothesis
import pytest
from django.core.management import call_command
from django.test import Client

from scoreweb.accounts.models import User
from scoreweb.projects.models import Role
from scoreweb.projects.services import create_project
from tests.programs import find_program

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if not find_program(program):
                (pytest.fail if os.environ.get("CI") else pytest.skip)(
                    f"{program} is not installed"
                )


@pytest.fixture(autouse=True)
def stored_files(settings, tmp_path_factory):
    """The folder of stored files, empty at the start of each test."""
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
    return settings.MEDIA_ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of real case bases and tables, which is not part of the project."""
    folder = Path(os.environ.get("SCOREWEB_TEST_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "cases").is_dir():
        pytest.skip("the folder of real data is absent")
    return folder


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner")


@pytest.fixture
def project(owner):
    return create_project(owner, "Test project")


def member(project, role):
    user = User.objects.create_user(role.label)
    project.memberships.create(user=user, role=role)
    return user


@pytest.fixture
def engineer(project):
    return member(project, Role.ENGINEER)


@pytest.fixture
def reviewer(project):
    return member(project, Role.REVIEWER)


@pytest.fixture
def client_of():
    """A test client that is signed in as the given user."""

    def sign_in(user):
        client = Client(headers={"Accept": "text/html"})
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def command():
    """Runs a `scoreweb` command, and returns what it printed. Bad input raises CommandError."""

    def run(*words):
        printed = StringIO()
        call_command(*map(str, words), stdout=printed)
        return printed.getvalue()

    return run
