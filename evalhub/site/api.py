"""The REST API: each app's router, behind token authentication."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError

from evalhub.accounts.tokens import TokenOrAnonymous
from evalhub.site.catalogue import describe_generators
from evalhub.site.corrections.dry_runs import guard_dry_runs
from evalhub.site.installed import SERVED_PACKAGES
from metrics.errors import InputError

api = NinjaAPI(
    title="evalhub",
    version="1",
    description="Make a token on your account page, and send it as `Authorization: Bearer TOKEN`. "
    "Public benchmarks can be read without one.",
    auth=TokenOrAnonymous(),
)
api.add_decorator(guard_dry_runs)
for package in SERVED_PACKAGES:
    api.add_router("", f"{package}.api.router")


@api.exception_handler(InputError)
def bad_input(request: HttpRequest, error: InputError) -> HttpResponse:
    """The refusal's sentence, as 400."""
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.exception_handler(AuthenticationError)
def bad_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    """A wrong token is refused, and never taken as an anonymous request."""
    return api.create_response(
        request, {"detail": "The token is unknown or revoked. Make one on your account page."}, status=401
    )


@api.exception_handler(PermissionDenied)
def forbidden(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    """403 for an account that lacks the right, and 401 where no token was given."""
    return api.create_response(request, {"detail": str(error)}, status=403 if request.user.is_authenticated else 401)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    """A private benchmark looks like a missing one, so an anonymous caller is reminded of the token."""
    hint = "" if request.user.is_authenticated else " No token was given."
    return api.create_response(request, {"detail": f"{error}{hint}"}, status=404)


@api.get("/generators", response=dict[str, Any], tags=["generation"])
def list_generators(request: HttpRequest) -> dict[str, Any]:
    """Each generator and constraint, with the JSON Schema of its options, and each task."""
    return describe_generators()
