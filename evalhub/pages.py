"""What the views share."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from django.contrib import messages
from django.forms import BaseForm
from django.http import FileResponse, HttpRequest, QueryDict

from metrics.errors import InputError


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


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


def download(content: bytes, filename: str) -> FileResponse:
    return FileResponse(BytesIO(content), as_attachment=True, filename=filename)
