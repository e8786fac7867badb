from typing import get_args

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from scoreweb.projects.access import MemberRequest, project_view
from scoreweb.projects.history import Area
from scoreweb.projects.models import Project, Role


class FilterForm(forms.Form):
    area = forms.ChoiceField(
        choices=[("", "Everything"), *((area, area.capitalize()) for area in get_args(Area))],
        required=False,
        widget=forms.Select({"aria-label": "Area", "data-submit": True}),
    )
    text = forms.CharField(
        required=False,
        widget=forms.SearchInput({"aria-label": "Search", "placeholder": "Name or word"}),
    )


@project_view(Role.ENGINEER)
def history(request: MemberRequest, project: Project) -> HttpResponse:
    events, form = project.events.select_related("user"), FilterForm(request.GET)
    chosen = form.cleaned_data if form.is_valid() else {}
    if area := chosen.get("area"):
        events = events.filter(area=area)
    if text := chosen.get("text"):
        places = ("action", "reason", "user__name", "user__username")
        events = events.filter(Q(*((f"{at}__icontains", text) for at in places), _connector=Q.OR))
    page = Paginator(events, 100).get_page(request.GET.get("page"))
    return render(request, "projects/history.html", {"form": form, "page": page})
