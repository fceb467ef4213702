"""Signing in, and links that reset a password."""

from typing import Any

from django.conf import settings
from django.contrib.auth import views as auth
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse, reverse_lazy
from django.utils.http import urlsafe_base64_encode

from evalhub.accounts.models import User
from evalhub.common.pages import refusal


def reset_path(user: User) -> str:
    """It works until the password changes, or for three days."""
    user_code = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("reset", args=[user_code, default_token_generator.make_token(user)])


class ResetView(auth.PasswordResetConfirmView):
    """Django's page for a reset link, which here also revokes the account's tokens and ends a lockout."""

    template_name = "accounts/password.html"
    success_url = reverse_lazy("login")

    def form_valid(self, form: Any) -> HttpResponse:
        from axes.utils import reset

        # Whoever had the old password may have made some.
        form.user.tokens.all().delete()
        reset(username=form.user.username)
        return super().form_valid(form)


def client_address(request: HttpRequest) -> str:
    """Behind our proxy, the last address is the one that the proxy saw. Earlier ones are the client's own claims."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_PROXY else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META.get("REMOTE_ADDR", ""))


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    """What django-axes answers once a name and address have had too many wrong passwords."""
    return refusal(request, 429, "There were too many wrong passwords. Try again in 15 minutes.")
