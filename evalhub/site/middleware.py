"""What every request passes through, whether for a page or for the API."""

import logging
from collections.abc import Callable

from django.core.exceptions import ObjectDoesNotExist
from django.http import HttpRequest, HttpResponse

from evalhub.common.controls import worded_for_page
from evalhub.common.outages import is_outage
from evalhub.common.pages import content_policy, is_for_api, refusal
from evalhub.readers import MAX_UPLOAD_BYTES
from metrics.errors import InputError

logger = logging.getLogger(__name__)

_FORM_OVERHEAD_BYTES = 1_000_000


class Guard:
    """Refuses unusable requests, sets the content policy, and answers the errors that are no fault of our code."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = _unusable(request) or self._answer(request)
        response.setdefault("Content-Security-Policy", content_policy())
        return response

    def _answer(self, request: HttpRequest) -> HttpResponse:
        if is_for_api(request):
            return self._get_response(request)
        with worded_for_page():
            return self._get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """None leaves the error to Django, which logs it and answers 500."""
        if isinstance(error, InputError):
            return refusal(request, 400, str(error))
        if isinstance(error, ObjectDoesNotExist):
            logger.warning("%s met a missing row: %s", request.path, error)
            return refusal(request, 404, "This has just been deleted.")
        if is_outage(error):
            logger.warning("%s could not be served: %s", request.path, error)
            return refusal(request, 503, "The database cannot be reached, or a disk is full. Try again in a while.")
        return None


def _unusable(request: HttpRequest) -> HttpResponse | None:
    """An oversized body, before it is read; and a NUL in an address, which PostgreSQL cannot look up."""
    length = request.META.get("CONTENT_LENGTH") or "0"
    if length.isdecimal() and int(length) > MAX_UPLOAD_BYTES + _FORM_OVERHEAD_BYTES:
        return refusal(request, 413, f"An upload may hold {MAX_UPLOAD_BYTES // 10**6} MB at most.")
    if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
        return refusal(request, 400, "The address holds a NUL character.")
    return None
