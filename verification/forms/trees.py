from typing import Any

from django import forms

from scoreweb.projects.models import Project
from verification.models import Run

FIRST_FIELDS = ("First", "Second", "Third", "Fourth")


class OrderForm(forms.Form):
    """The variables that a view asks about first."""

    def __init__(self, names: list[str], first: list[str], data: Any = None) -> None:
        super().__init__(data)
        choices = [("", "Whichever is shortest"), *((name, name) for name in names)]
        for index, label in enumerate(FIRST_FIELDS[: len(names)]):
            initial = first[index] if index < len(first) else ""
            field = forms.ChoiceField(label=label, choices=choices, required=False, initial=initial)
            self.fields[f"first_{index + 1}"] = field

    @property
    def first(self) -> list[str]:
        return [name for name in self.cleaned_data.values() if name]


class CompareForm(forms.Form):
    old = forms.ModelChoiceField(Run.objects.none(), label="Old version", empty_label=None)
    new = forms.ModelChoiceField(Run.objects.none(), label="New version", empty_label=None)

    def __init__(self, project: Project, data: Any = None, new: str = "") -> None:
        """It starts with the run `new`, or else the latest, and the run before that."""
        super().__init__(data)
        finished = Run.objects.filter(system__project=project, finished_at__isnull=False)
        runs = finished.select_related("version__system").order_by("-pk")
        for field in self.fields.values():
            assert isinstance(field, forms.ModelChoiceField)
            field.queryset = runs
        self.possible = len(runs) > 1
        if self.possible:
            chosen = next((run for run in runs if str(run.pk) == new), runs[0])
            others = (run for run in runs if run != chosen)
            before = max(
                others, key=lambda run: (run.system_id == chosen.system_id, run.pk < chosen.pk)
            )
            self.initial = {"old": before, "new": chosen}
