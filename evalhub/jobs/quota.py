"""How much of the model workers one account may use."""

from collections.abc import Callable
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from evalhub.jobs.models import ACTIVE, Job
from evalhub.jobs.queues import MODEL_QUEUE
from metrics.errors import InputError

_SECONDS_PER_HOUR = 3600
_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)


def remember_requests(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """So that every job which a request makes is charged to its account, whichever page or endpoint made it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        token = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(token)

    return middleware


def charge(instance: Job, **_: Any) -> None:
    """Called before a job is saved or retried. Commands and administrators have no quota."""
    request = _request.get()
    if not request or instance.queue != MODEL_QUEUE:
        return
    if request.user.is_superuser or not request.user.is_authenticated:
        return
    instance.user_id = request.user.pk
    own_jobs = Job.objects.filter(user=request.user.pk)
    if own_jobs.filter(state__in=ACTIVE).count() >= settings.MODEL_JOBS:
        raise InputError(
            f"An account may have {settings.MODEL_JOBS} model jobs waiting. Let some finish, or cancel them."
        )
    recent_jobs = own_jobs.filter(touched__gt=timezone.now() - timedelta(days=1))
    seconds = recent_jobs.aggregate(total=Sum("seconds", default=0))["total"]
    if seconds >= settings.MODEL_HOURS * _SECONDS_PER_HOUR:
        raise InputError(
            f"An account may use the model workers for {settings.MODEL_HOURS:g} hours a day. Try again later."
        )
