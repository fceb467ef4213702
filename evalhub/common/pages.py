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

# A longer number could overflow the database's keys.
_MOST_KEY_DIGITS = 9
_NOT_IN_FILE_NAMES = re.compile(r'[/\\:*?"<>|\x00-\x1f]')


def posted(request: HttpRequest) -> QueryDict | None:
    """What a form is bound to. Unlike `request.POST or None`, it binds one whose every box was left unticked."""
    return request.POST if request.method == "POST" else None


def remember_shown_values(form: BaseForm) -> None:
    """`changed_data` then holds what the user changed, and not what someone else has since the page was opened."""
    for field in form:
        field.field.show_hidden_initial = not form.is_bound or field.html_initial_name in form.data


def row_named_by(request: HttpRequest, parameter: str, rows: QuerySet[RowT]) -> RowT | None:
    """The one whose id the query gives."""
    key = request.GET.get(parameter, "")
    if not key.isdecimal() or len(key) > _MOST_KEY_DIGITS:
        return None
    return rows.filter(pk=int(key)).first()


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal from the block at the top of the form, and go on after the block."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Show a refusal from the block on the next page, and go on after the block."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def download(content: bytes | IO[bytes], filename: str) -> FileResponse:
    """A response that the browser saves. The name may hold a user's text."""
    file = BytesIO(content) if isinstance(content, bytes) else content
    # Django would keep only what follows the last slash.
    return FileResponse(file, as_attachment=True, filename=_NOT_IN_FILE_NAMES.sub("-", filename))


def is_local(request: HttpRequest) -> bool:
    """Whether the page was opened under an address that works only on this machine."""
    return request.get_host().rsplit(":", 1)[0] in ("127.0.0.1", "localhost", "[::1]")


def content_policy(forms: str = "'self'", frames: str = "'none'") -> str:
    """A Content-Security-Policy under which a page loads nothing from other hosts.

    `forms` says where its forms may be sent, and `frames` who may embed it.
    """
    own = "script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'"
    return f"default-src 'none'; {own}; base-uri 'none'; form-action {forms}; frame-ancestors {frames}"


def is_for_api(request: HttpRequest) -> bool:
    """Then it is answered in JSON, and its messages name options and not a page's controls."""
    return request.path.startswith("/api/")


def refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """An error as JSON for the API, and as a page for everything else."""
    if is_for_api(request):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(render_to_string("400.html", {"message": message}), status=status)
