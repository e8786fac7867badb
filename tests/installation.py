"""Real `scoreweb` processes on loopback."""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from scoreweb.processes import kill_group
from tests.servers import wait_for

ROOT = Path(__file__).parents[1]


class Installation:
    def __init__(self, home):
        self.home = home
        self.processes = []
        self.logs = TemporaryDirectory()
        self.program = [sys.executable, "-m", "scoreweb"]
        self.environment = {
            **{name: text for name, text in os.environ.items() if not name.startswith("DJANGO_")},
            "SCOREWEB_HOME": str(home),
            "SCOREWEB_DATABASE_URL": "",
            "PYTHONPATH": str(ROOT),
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)
            print(process.printed(), file=sys.stderr)
        self.logs.cleanup()

    def run(self, *words):
        command = [*self.program, *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def start(self, *words):
        log = Path(self.logs.name, f"{len(self.processes)}.log")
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
