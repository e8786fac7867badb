"""The `scoreweb` command: `manage.py` under its installed name."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scoreweb.settings")
    execute_from_command_line(["scoreweb", *sys.argv[1:]])
