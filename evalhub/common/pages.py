"""What the views share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, TypeVar

from django.contrib import messages
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.template.loader import render_to_string

from metrics.errors import InputError

RowT = TypeVar("RowT", bound=Model)
_NOT_IN_FILE_NAMES = re.compile(r'[/\\:*?"<>|\x00-\x1f]')


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def remember_shown_values(form: BaseForm) -> None:
    """`changed_data` then holds what the user changed, and not what someone else has since the page was opened."""
    for field in form:
        field.field.show_hidden_initial = not form.is_bound or field.html_initial_name in form.data


def row_named_by(request: HttpRequest, parameter: str, rows: QuerySet[RowT]) -> RowT | None:
    """The one whose id the query gives."""
    key = request.GET.get(parameter, "")
    return rows.filter(pk=int(key)).first() if key.isdecimal() and len(key) < 10 else None


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def download(content: bytes | IO[bytes], filename: str) -> FileResponse:
    file = BytesIO(content) if isinstance(content, bytes) else content
    # Django would keep only what follows the last slash.
    return FileResponse(file, as_attachment=True, filename=_NOT_IN_FILE_NAMES.sub("-", filename))


def is_local(request: HttpRequest) -> bool:
    return request.get_host().rsplit(":", 1)[0] in ("127.0.0.1", "localhost", "[::1]")


def content_policy(forms: str = "'self'", frames: str = "'none'") -> str:
    own = "script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'"
    return f"default-src 'none'; {own}; base-uri 'none'; form-action {forms}; frame-ancestors {frames}"


def refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(render_to_string("400.html", {"message": message}), status=status)
