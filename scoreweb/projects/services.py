from django.db import transaction

from scoreweb.accounts.models import User
from scoreweb.projects.history import record
from scoreweb.projects.models import Project, Role


@transaction.atomic
def create_project(owner: User, name: str, description: str = "") -> Project:
    project = Project.objects.create(name=name, description=description)
    project.memberships.create(user=owner, role=Role.OWNER)
    record(project, owner, "project", "created the project")
    return project


@transaction.atomic
def describe(project: Project, by: User, name: str, description: str) -> None:
    before = {"name": project.name, "description": project.description}
    project.name, project.description = name, description
    project.save(update_fields=["name", "description"])
    after = {"name": name, "description": description}
    record(project, by, "project", "edited the project", before=before, after=after)
