from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from scoreweb.accounts.services import find_user
from scoreweb.forms import errors_on
from scoreweb.projects import members
from scoreweb.projects.access import MemberRequest, project_view
from scoreweb.projects.forms import MemberForm, RoleForm
from scoreweb.projects.models import Project, Role


@project_view(Role.REVIEWER, write=Role.OWNER)
def member_list(request: MemberRequest, project: Project) -> HttpResponse:
    form = MemberForm(request.POST or None)
    if form.is_valid():
        with errors_on(form, "username"):
            user = find_user(form.cleaned_data["username"])
            members.add(project, request.user, user, form.cleaned_data["role"])
            return redirect("projects:members", project.pk)
    context = {
        "form": form,
        "members": project.memberships.select_related("user").order_by("-role", "pk"),
        "invitations": members.open_invitations().filter(project=project),
        "roles": Role.choices,
    }
    return render(request, "projects/members.html", context)


@require_POST
@project_view(Role.OWNER)
def change_role(request: MemberRequest, project: Project, membership_id: int) -> HttpResponse:
    membership = get_object_or_404(project.memberships, pk=membership_id)
    form = RoleForm(request.POST)
    if form.is_valid():
        members.change_role(membership, request.user, form.cleaned_data["role"])
        messages.success(request, f"{membership.user} is now {membership.get_role_display()}.")
    return redirect("projects:members", project.pk)


@require_POST
@project_view(Role.OWNER)
def remove(request: MemberRequest, project: Project, membership_id: int) -> HttpResponse:
    membership = get_object_or_404(project.memberships, pk=membership_id)
    members.remove(membership, request.user)
    if membership.user == request.user:
        return redirect("projects:list")
    return redirect("projects:members", project.pk)
