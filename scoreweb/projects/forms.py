from django import forms

from scoreweb.projects.models import Role


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=200)
    description = forms.CharField(
        max_length=5000, required=False, widget=forms.Textarea({"rows": 3})
    )


class DeleteProjectForm(forms.Form):
    confirmation = forms.CharField(label="Type the project's name to confirm")


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices, coerce=lambda value: Role(int(value)), initial=Role.REVIEWER
    )


class MemberForm(RoleForm):
    username = forms.CharField(max_length=150)
    field_order = ["username"]


class InvitationForm(RoleForm):
    invitee = forms.CharField(label="Who is it for?", max_length=150)
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=30, initial=7)
    page = forms.CharField(max_length=300, required=False, widget=forms.HiddenInput)
    field_order = ["invitee"]
