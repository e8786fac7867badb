"""Testing scores on another case base."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from knowledge.forms.learning import ValidationForm
from knowledge.services.learning.runs import delete_run
from knowledge.services.learning.validations import start_validation
from knowledge.views.learning.parameters import accuracy_context, plot_response
from scoreweb.forms import errors_on
from scoreweb.projects.access import MemberRequest, project_view
from scoreweb.projects.models import Project, Role


@project_view(Role.ENGINEER)
def new(request: MemberRequest, project: Project) -> HttpResponse:
    form = ValidationForm(request.POST or None, project, request.GET)
    if form.is_valid():
        with errors_on(form):
            version = form.cleaned_data["version"]
            return redirect(start_validation(project, request.user, form.subject(), version))
    context = {"form": form, "case_bases": project.case_bases.count()}
    return render(request, "knowledge/learning/validation_new.html", context)


@project_view(Role.ENGINEER)
def validation(request: MemberRequest, project: Project, validation_id: int) -> HttpResponse:
    row = get_object_or_404(project.validations.select_related("job"), pk=validation_id)
    context = accuracy_context(request, row.assessment) if row.assessment else {}
    return render(request, "knowledge/learning/validation.html", context | {"validation": row})


@project_view(Role.ENGINEER)
def plot(request: MemberRequest, project: Project, validation_id: int) -> HttpResponse:
    row = get_object_or_404(project.validations, pk=validation_id)
    return plot_response(request, row.assessment)


@project_view(Role.ENGINEER)
@require_POST
def delete(request: MemberRequest, project: Project, validation_id: int) -> HttpResponse:
    delete_run(get_object_or_404(project.validations, pk=validation_id), request.user)
    messages.success(request, "The test is deleted.")
    return redirect("knowledge:learnings", project.pk)
