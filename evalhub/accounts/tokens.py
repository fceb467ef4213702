"""API tokens: making them, and signing a request in with one."""

import secrets

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.security import HttpBearer

from evalhub.accounts.models import Token, User, fingerprint


def create_token(user: User, name: str) -> str:
    """Returns the secret, which cannot be looked up later."""
    secret = f"evalhub_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name, fingerprint=fingerprint(secret))
    return secret


class TokenOrAnonymous(HttpBearer):
    """Session cookies count for nothing here, because the API has no CSRF check."""

    def __call__(self, request: HttpRequest) -> object:
        request.user = AnonymousUser()
        if "Authorization" not in request.headers:
            return request.user
        return super().__call__(request)

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = User.objects.filter(tokens__fingerprint=fingerprint(token), is_active=True).first()
        if user:
            request.user = user
        return user
