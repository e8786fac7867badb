"""An administrator's pages."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from scoreweb.accounts import links, services
from scoreweb.accounts.access import UserRequest, administrator_view
from scoreweb.accounts.forms import AccountForm
from scoreweb.accounts.models import User
from scoreweb.errors import InputError

CHANGES = {
    "activate": {"is_active": True},
    "deactivate": {"is_active": False},
    "promote": {"is_superuser": True},
    "demote": {"is_superuser": False},
}


@administrator_view
def people(request: UserRequest) -> HttpResponse:
    form = AccountForm(request.POST or None)
    if form.is_valid():
        return password_link(request, User.objects.create_user(**form.cleaned_data))
    everyone = User.objects.order_by("-is_active", "username")
    return render(request, "accounts/people.html", {"form": form, "people": everyone})


@require_POST
@administrator_view
def change(request: UserRequest, user_id: int) -> HttpResponse:
    person, action = get_object_or_404(User, pk=user_id), request.POST.get("action", "")
    if person == request.user:
        raise InputError("Ask another administrator to change your own account.")
    if action == "reset":
        return password_link(request, person)
    User.objects.filter(pk=user_id).update(**CHANGES.get(action, {}))
    return redirect("accounts:people")


def password_link(request: UserRequest, person: User) -> HttpResponse:
    link = links.absolute(request, services.reset_password(person))
    return render(request, "accounts/password_link.html", {"person": person, "link": link})
