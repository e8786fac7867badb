from django.http import HttpResponse
from django.shortcuts import redirect, render

from scoreweb.projects import services
from scoreweb.projects.access import MemberRequest, UserRequest, project_view
from scoreweb.projects.forms import ProjectForm
from scoreweb.projects.models import Project, Role


def project_list(request: UserRequest) -> HttpResponse:
    memberships = request.user.memberships.select_related("project").order_by("project")
    return render(request, "projects/list.html", {"memberships": memberships})


def new(request: UserRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        return redirect(services.create_project(request.user, **form.cleaned_data))
    return render(request, "projects/new.html", {"form": form})


@project_view(Role.REVIEWER)
def overview(request: MemberRequest, project: Project) -> HttpResponse:
    return render(request, "projects/overview.html")
