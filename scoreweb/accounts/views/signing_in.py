from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse_lazy

from scoreweb.accounts.forms import SetPasswordForm, SignInForm
from scoreweb.accounts.links import SignInTokens
from scoreweb.accounts.models import User

sign_in = auth_views.LoginView.as_view(template_name="accounts/sign_in.html", form_class=SignInForm)
sign_out = auth_views.LogoutView.as_view()
reset = auth_views.PasswordResetConfirmView.as_view(
    template_name="accounts/reset.html",
    form_class=SetPasswordForm,
    post_reset_login=True,
    success_url=reverse_lazy("projects:list"),
)


@login_not_required
@transaction.atomic
def link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.select_for_update().filter(pk=user_id, is_active=True).first()
    if SignInTokens().check_token(user, token):
        login(request, user)
    if request.user.is_authenticated:
        return redirect("projects:list")
    messages.warning(
        request, "This link is used up or has expired. “scoreweb signin” prints a new one."
    )
    return redirect("accounts:sign_in")
