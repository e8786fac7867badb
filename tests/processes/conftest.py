import os
from urllib.parse import urlsplit

import pytest
from django.db import connection

from tests.installation import Installation
from tests.processes import gated
from tests.servers import Redis


@pytest.fixture
def installation(tmp_path):
    """A new installation, with its own SQLite database."""
    with Installation(tmp_path / "home") as made:
        yield made


@pytest.fixture
def live(transactional_db, installation, settings):
    """An installation on the tests' own database and files, so that a test can look inside."""
    name = connection.settings_dict["NAME"]
    url = f"sqlite:///{name}"
    if connection.vendor == "postgresql":
        url = urlsplit(os.environ["SCOREWEB_DATABASE_URL"])._replace(path=f"/{name}").geturl()
    installation.home.mkdir()
    settings.MEDIA_ROOT = installation.home / "files"
    settings.ALLOWED_PYTHON_SYSTEMS = [gated.TARGET]
    installation.environment |= {
        "SCOREWEB_DATABASE_URL": url,
        "SCOREWEB_JOB_SILENCE": "6",
        "SCOREWEB_PYTHON_SYSTEMS": gated.TARGET,
    }
    return installation


@pytest.fixture
def redis(installation):
    with Redis() as server:
        installation.environment["SCOREWEB_BROKER_URL"] = server.url
        yield server
