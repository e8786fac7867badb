"""Finds the programs that some tests need."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

OTHER_NAMES = {"chromium": ["chromium-browser", "google-chrome"]}


def find_program(name):
    if name == "compose":
        return compose_command()
    # Debian keeps PostgreSQL's server programs off the PATH.
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    found = (
        shutil.which(each, path=os.pathsep.join(folders))
        for each in [name, *OTHER_NAMES.get(name, [])]
    )
    return next(filter(None, found), None)


@cache
def compose_command():
    """Docker Compose, as a plugin or on its own. Checking a file needs no Docker engine."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            answer = subprocess.run([*command, "version"], capture_output=True)
            if answer.returncode == 0:
                return command
    return None
