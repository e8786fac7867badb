"""Real `scoreweb` processes on loopback."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.db import connection

from scoreweb.processes import kill_group
from tests.processes import gated
from tests.servers import Redis, wait_for

ROOT = Path(__file__).parents[2]


class Installation:
    def __init__(self, home):
        self.home = home
        self.processes = []
        self.program = [sys.executable, "-m", "scoreweb"]
        self.environment = {
            **os.environ,
            "SCOREWEB_HOME": str(home),
            "DJANGO_SETTINGS_MODULE": "scoreweb.settings",
            "SCOREWEB_DATABASE_URL": "",
            "PYTHONPATH": str(ROOT),
        }

    def run(self, *words):
        command = [*self.program, *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def start(self, *words):
        log = self.home.parent / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.program, *map(str, words)],
                env=self.environment,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        process.printed = log.read_text
        self.processes.append(process)
        return process

    def serve(self, *words):
        """The started site, with its `url` and any sign-in `link`."""
        site = self.start("serve", "--port", 0, *words)
        wait_for(lambda: "Ctrl-C" in site.printed() or site.poll() is not None, 300)
        assert site.poll() is None, site.printed()
        site.url, *links = re.findall(r"https?://\S+", site.printed())
        site.link = links[0] if links else None
        return site

    def kill(self, process):
        if process.poll() is None:
            kill_group(process.pid)
            process.wait()


@pytest.fixture
def installation(tmp_path):
    """A new installation, with its own SQLite database."""
    made = Installation(tmp_path / "home")
    yield made
    for process in made.processes:
        made.kill(process)
        print(process.printed())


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
