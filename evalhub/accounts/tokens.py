import secrets

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.security import HttpBearer

from evalhub.accounts.models import Token, User, fingerprint


def create_token(user: User, name: str) -> str:
    secret = f"evalhub_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name, fingerprint=fingerprint(secret))
    return secret


class TokenOrAnonymous(HttpBearer):
    """Session cookies count for nothing here, because the API has no CSRF check."""

    def __call__(self, request: HttpRequest) -> object:
        request.user = AnonymousUser()
        return super().__call__(request) if "Authorization" in request.headers else request.user

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = User.objects.filter(tokens__fingerprint=fingerprint(token), is_active=True).first()
        if user:
            request.user = user
        return user
