"""No endpoint acts on a request that asks for a dry run. It gives a preview, or else the request is refused."""

import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest

from evalhub.benchmarks.uploads.endpoints import UploadIn
from metrics.errors import InputError

_DRY_RUN = re.compile(r"dry[_-]?run", re.IGNORECASE)
_NO = ("false", "f", "no", "n", "off", "0")


def guard_dry_runs(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """The API wraps every endpoint in this, so that a new one is safe without knowing of it."""

    @wraps(endpoint)
    def guarded(request: HttpRequest, **arguments: Any) -> Any:
        if request.method != "GET" and _asks_for_dry_run(request):
            arguments |= _preview_arguments(arguments)
        return endpoint(request, **arguments)

    return guarded


def _asks_for_dry_run(request: HttpRequest) -> bool:
    """In the address, a form or a JSON body. Any value but a clear no counts."""
    fields = [*request.GET.lists(), *_body_fields(request)]
    values = [value for name, given in fields if _DRY_RUN.fullmatch(name) for value in given]
    return any(str(value).lower() not in _NO for value in values)


def _body_fields(request: HttpRequest) -> list[tuple[str, list[Any]]]:
    if request.method == "POST" and request.content_type == "multipart/form-data":
        return list(request.POST.lists())
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError):
        # Django parses forms only for POST, so in any other body the mere name counts.
        return [(name, [True]) for name in _DRY_RUN.findall(request.body.decode(errors="replace"))]
    return [(name, [value]) for name, value in body.items()] if isinstance(body, dict) else []


def _preview_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those that make a correction, a deletion or an upload stop at its preview."""
    if "dry_run" in arguments:
        return {"dry_run": True}
    if "confirmation" in arguments:
        return {"confirmation": ""}
    for name, form in arguments.items():
        if isinstance(form, UploadIn):
            return {name: form.model_copy(update={"dry_run": True})}
    raise InputError("This endpoint has no dry run, so nothing was done. To make the change, leave out dry_run.")
