from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from evalhub.benchmarks.readers import MAX_UPLOAD_BYTES

Handler = Callable[[HttpRequest], HttpResponse]
_FORM_OVERHEAD = 1_000_000


def refuse_unusable_requests(get_response: Handler) -> Handler:
    """Refuse an oversized body before it is read, and a NUL in an address, which PostgreSQL cannot look up."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or "0"
        if length.isdecimal() and int(length) > MAX_UPLOAD_BYTES + _FORM_OVERHEAD:
            return _refusal(request, 413, f"An upload may hold {MAX_UPLOAD_BYTES // 10**6} MB at most.")
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return _refusal(request, 400, "The address holds a NUL character.")
        return get_response(request)

    return middleware


def _refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(render_to_string("400.html", {"message": message}), status=status)
