"""The list of systems, adding one, and a system's own page."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from knowledge.forms.files import content
from scoreweb.forms import errors_on
from scoreweb.projects.access import MemberRequest, project_view
from scoreweb.projects.models import Project, Role
from verification.engine.space_document import from_document
from verification.forms import systems as system_forms
from verification.models import Comparison, System
from verification.models.systems import Kind
from verification.services import sources, systems
from verification.systems.listing import fits_workbook
from verification.systems.preview import duration_text


def system_in(project: Project, system_id: int) -> System:
    return get_object_or_404(project.systems, pk=system_id)


@project_view(Role.REVIEWER)
def index(request: MemberRequest, project: Project) -> HttpResponse:
    rows = [
        (system, system.latest, system.runs.select_related("job").defer("space").first())
        for system in project.systems.defer("space", "preview")
    ]
    context = {"rows": rows, "can_compare": project.systems.filter(runs__isnull=False).count() > 1}
    return render(request, "verification/systems/list.html", context)


def _add_page(request: MemberRequest, tab: str, form: forms.Form) -> HttpResponse:
    context = {
        "form": form,
        "tab": tab,
        "origins": settings.ALLOWED_SYSTEM_ORIGINS,
        "functions": settings.ALLOWED_PYTHON_SYSTEMS,
    }
    return render(request, "verification/systems/new.html", context)


def _added(system: System) -> HttpResponse:
    """On to the variables, where the system itself does not tell them."""
    if system.space["variables"] or system.kind in (Kind.DMN, Kind.SCORES):
        return redirect(system)
    return redirect("verification:system_space", system.project_id, system.pk)


@project_view(Role.ENGINEER)
def new_file(request: MemberRequest, project: Project) -> HttpResponse:
    form = system_forms.FileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            file = given["file"].name, content(given["file"])
            rest = given["part"], content(given["description"])
            return _added(systems.add_file(project, request.user, given["name"], *file, *rest))
    return _add_page(request, "file", form)


@sensitive_post_parameters("token")
@project_view(Role.ENGINEER)
def new_service(request: MemberRequest, project: Project) -> HttpResponse:
    form = system_forms.NewServiceForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            source = sources.from_endpoint(form.endpoint(), given["token"], given["release"])
            return _added(systems.add_system(project, request.user, given["name"], source))
    return _add_page(request, "service", form)


@project_view(Role.ENGINEER)
def new_function(request: MemberRequest, project: Project) -> HttpResponse:
    form = system_forms.FunctionForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            source = sources.from_function(given["target"], given["vectorised"])
            return _added(systems.add_system(project, request.user, given["name"], source))
    return _add_page(request, "function", form)


@project_view(Role.ENGINEER)
def new_elsewhere(request: MemberRequest, project: Project) -> HttpResponse:
    form = system_forms.NameForm(request.POST or None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        return _added(systems.add_system(project, request.user, name, sources.ELSEWHERE))
    return _add_page(request, "elsewhere", form)


@project_view(Role.REVIEWER)
def detail(request: MemberRequest, project: Project, system_id: int) -> HttpResponse:
    system = system_in(project, system_id)
    space, preview = from_document(system.space), system.preview
    context = {
        "system": system,
        "version": system.latest,
        "space": space,
        "preview": preview,
        "duration": duration_text(preview["seconds"]) if "seconds" in preview else "",
        "workbook": fits_workbook(preview.get("asked", 0), space),
        "runs": system.runs.select_related("job", "version", "user").defer("space"),
        "comparisons": Comparison.objects.filter(Q(old__system=system) | Q(new__system=system))
        .select_related("old__version__system", "new__version__system")
        .defer("old__space", "new__space"),
        "versions": system.versions.select_related("user"),
    }
    return render(request, "verification/systems/detail.html", context)


@project_view(Role.ENGINEER)
def new_version(request: MemberRequest, project: Project, system_id: int) -> HttpResponse:
    system = system_in(project, system_id)
    if system.kind == Kind.HTTP:
        return _change_service(request, system)
    latest = system.latest
    initial = {"part": latest.part if latest else ""}
    elsewhere = system.kind == Kind.OFFLINE
    form_class = system_forms.OutputsForm if elsewhere else system_forms.VersionForm
    form = form_class(request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            source = sources.from_file(given["file"].name, content(given["file"]), given["part"])
            empty_is_none = given.get("empty_is_none", False)
            version = systems.add_version(system, request.user, source, empty_is_none)
            messages.success(request, f"Added version {version.number}. It has not been run yet.")
            return redirect(system)
    return render(request, "verification/systems/version.html", {"system": system, "form": form})


@sensitive_post_parameters("token")
def _change_service(request: MemberRequest, system: System) -> HttpResponse:
    latest = system.latest
    assert latest
    initial: dict[str, Any] = latest.settings["endpoint"] | {"release": latest.settings["release"]}
    form = system_forms.ChangeServiceForm(request.POST or None, initial=initial)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            source = sources.from_endpoint(form.endpoint(), given["token"], given["release"])
            keep_token = not (given["token"] or given["forget_token"])
            systems.change_service(system, request.user, source, keep_token)
            return redirect(system)
    context = {"system": system, "form": form, "has_token": bool(latest.token)}
    return render(request, "verification/systems/version.html", context)


@project_view(Role.ENGINEER)
@require_POST
def trial(request: MemberRequest, project: Project, system_id: int) -> HttpResponse:
    system = system_in(project, system_id)
    systems.try_out(system)
    return redirect(system)


@project_view(Role.ENGINEER)
@require_POST
def rename(request: MemberRequest, project: Project, system_id: int) -> HttpResponse:
    system, form = system_in(project, system_id), system_forms.NameForm(request.POST)
    if form.is_valid():
        systems.rename(system, request.user, form.cleaned_data["name"])
    else:
        messages.error(request, "A name needs between 1 and 200 characters.")
    return redirect(system)


@project_view(Role.ENGINEER)
@require_POST
def delete(request: MemberRequest, project: Project, system_id: int) -> HttpResponse:
    systems.delete_system(system_in(project, system_id), request.user)
    return redirect("verification:systems", project.pk)
