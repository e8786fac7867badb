from django.shortcuts import get_object_or_404

from scoreweb.projects.access import project_view
from scoreweb.projects.models import Project, Role
from verification.models import Review

# Reviewing is the one thing that the lowest role may write.
reviewer_view = project_view(Role.REVIEWER, write=Role.REVIEWER)

RELATED = ("project", "view__run__system", "view__run__version__system", "guideline__guideline")


def review_of(project: Project, review_id: int) -> Review:
    # Read with its job, or the page could find it carrying and the job already done.
    return get_object_or_404(project.reviews.select_related("job", *RELATED), pk=review_id)
