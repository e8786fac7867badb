"""What holds for every page."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.utils.deprecation import MiddlewareMixin

from scoreweb.errors import InputError


class PageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """Show an InputError that no form caught."""
        if not isinstance(error, InputError):
            return None
        if "text/html" in request.headers.get("Accept", "") and not is_script(request):
            return render(request, "refused.html", {"reason": str(error)}, status=400)
        return HttpResponse(str(error), content_type="text/plain; charset=utf-8", status=400)

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        sign_in = reverse(settings.LOGIN_URL)
        if is_script(request) and response.get("Location", "").startswith(sign_in):
            # A script would follow the redirect, and take the sign-in page for a saved edit.
            reason = "You are signed out. Sign in again in another tab, then repeat this."
            return HttpResponse(reason, content_type="text/plain; charset=utf-8", status=401)
        if "Cache-Control" not in response:
            # Pages show patient data, which must not stay on a shared computer.
            patch_cache_control(response, private=True, no_store=True)
        return response


def is_script(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers or "X-CSRFToken" in request.headers
