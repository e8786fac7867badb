"""Finds the programs that some tests need."""

import os
import shutil
from pathlib import Path

OTHER_NAMES = {"chromium": ["chromium-browser", "google-chrome"]}


def find_program(name):
    # Debian keeps PostgreSQL's server programs off the PATH.
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    found = (
        shutil.which(each, path=os.pathsep.join(folders))
        for each in [name, *OTHER_NAMES.get(name, [])]
    )
    return next(filter(None, found), None)
