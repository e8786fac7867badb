from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from scoreweb import commands
from scoreweb.archives.backups import restore
from scoreweb.projects.models import Project


class Command(commands.DataCommand):
    help = "Fill an installation that has no projects from a backup."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **_: Any) -> None:
        with file.open("rb") as source:
            restore(source)
        self.stdout.write(f"Restored the accounts and {Project.objects.count()} project(s).")
