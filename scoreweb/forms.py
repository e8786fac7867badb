"""Draws every form with Bootstrap, so that `{{ form }}` is all that a template needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from scoreweb.errors import InputError


class BoundField(forms.BoundField):
    def build_widget_attrs(
        self, attrs: dict[str, Any], widget: forms.Widget | None = None
    ) -> dict[str, Any]:
        widget = widget or self.field.widget
        if isinstance(widget, forms.CheckboxInput | forms.RadioSelect):
            style = "form-check-input"
        else:
            style = "form-select" if isinstance(widget, forms.Select) else "form-control"
        classes = [style, widget.attrs.get("class", ""), "is-invalid" if self.errors else ""]
        return super().build_widget_attrs(attrs, widget) | {"class": " ".join(classes).strip()}


class Renderer(TemplatesSetting):
    bound_field_class = BoundField
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


@contextmanager
def errors_on(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Put an InputError on the form, so that the page comes back with the user's input kept."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))
