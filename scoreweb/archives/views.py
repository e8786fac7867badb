from contextlib import ExitStack
from tempfile import TemporaryFile

from django import forms
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from scoreweb.accounts.access import UserRequest
from scoreweb.archives.projects import UPLOAD_LIMITS, export_project, import_project
from scoreweb.forms import errors_on
from scoreweb.projects.access import MemberRequest, project_view
from scoreweb.projects.models import Project, Role


class ArchiveForm(forms.Form):
    archive = forms.FileField(help_text="A .zip file from a project's Settings page.")


@require_POST
@project_view(Role.OWNER)
def download(request: MemberRequest, project: Project) -> FileResponse:
    with ExitStack() as on_failure:
        file = on_failure.enter_context(TemporaryFile())
        export_project(project, file, request.user)
        on_failure.pop_all()
    file.seek(0)
    name = f"{slugify(project.name) or 'project'}.scoreweb.zip"
    return FileResponse(file, as_attachment=True, filename=name)


def upload(request: UserRequest) -> HttpResponse:
    form = ArchiveForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with errors_on(form, "archive"):
            archive = form.cleaned_data["archive"]
            return redirect(import_project(archive, request.user, limits=UPLOAD_LIMITS))
    return render(request, "projects/import.html", {"form": form})
