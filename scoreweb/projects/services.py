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
