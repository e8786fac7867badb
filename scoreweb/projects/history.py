"""Writing a project's history. Services call this inside the transaction of their change."""

from collections.abc import Mapping
from typing import Literal

from scoreweb.accounts.models import User
from scoreweb.projects.models import Event, Project

Area = Literal["project", "cases", "knowledge", "learning", "scores", "verification", "review"]


def record(
    project: Project,
    user: User | None,
    area: Area,
    action: str,
    *,
    subject_key: str = "",
    before: Mapping[str, object] | None = None,
    after: Mapping[str, object] | None = None,
    reason: str = "",
) -> Event:
    """`action` follows the user's name, as in "renamed the question “age”".

    `before` and `after` map the names of properties to values that read well as text.
    """
    return project.events.create(
        user=user,
        area=area,
        action=action,
        subject_key=subject_key,
        before=before,
        after=after,
        reason=reason,
    )
