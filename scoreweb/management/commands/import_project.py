from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from scoreweb import commands
from scoreweb.accounts.services import administrator, find_user
from scoreweb.archives.projects import import_project


class Command(commands.DataCommand):
    help = "Add a project from an archive."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--owner", help="a username; by default the first administrator")
        parser.add_argument(
            "--same-people",
            action="store_true",
            help="credit its edits and verdicts to the accounts here that have the same usernames",
        )

    def handle(self, file: Path, owner: str | None, same_people: bool, **_: Any) -> None:
        user = find_user(owner) if owner else administrator()
        with file.open("rb") as source:
            project = import_project(source, user, same_people)
        self.stdout.write(f"Imported “{project}” as project {project.pk}, owned by {user}.")
