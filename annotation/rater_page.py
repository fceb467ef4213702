"""The page behind a campaign's link. It needs no account, and is told nothing about systems."""

import secrets
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from annotation.assignment import next_assignment, submit
from annotation.forms import AnswerForm
from annotation.models import Campaign, Criterion, Rater
from evalhub.accounts.models import fingerprint
from evalhub.pages import errors_as_messages

_COOKIE = "evalhub_rater"
_COOKIE_SECONDS = 365 * 24 * 3600


@never_cache
def rate(request: HttpRequest, secret: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign.objects.select_related("pool"), secret=secret)
    criteria = list(campaign.pool.criteria.all())
    rater = campaign.pool.raters.filter(key=fingerprint(request.COOKIES.get(_COOKIE, ""))).first()
    if request.method == "POST":
        return _answer(request, campaign, criteria, rater) if "assignment" in request.POST else _start(campaign, rater)
    context: dict[str, Any] = {"campaign": campaign, "rubrics": [_rubric(criterion) for criterion in criteria]}
    if campaign.is_open and not rater:
        # Nothing is handed out before a click, so that a chat program's link preview holds no output.
        return render(request, "annotation/welcome.html", context)
    context["finished"] = rater.assignments.filter(finished__isnull=False).count() if rater else 0
    if not (campaign.is_open and rater and (assignment := next_assignment(campaign, rater))):
        return render(request, "annotation/thanks.html", context)
    output = assignment.task.output
    context |= {"assignment": assignment.pk, "text": output.text}
    if campaign.show_source:
        context["source"] = campaign.pool.benchmark.items.get(position=output.position).source
    return render(request, "annotation/rate.html", context)


def _rubric(criterion: Criterion) -> dict[str, Any]:
    rubric: dict[str, Any] = criterion.rubric or {}
    return rubric | {"key": criterion.pk, "anchors": [anchor.split(": ", 1) for anchor in rubric["anchors"]]}


def _start(campaign: Campaign, rater: Rater | None) -> HttpResponse:
    response = redirect(campaign.rater_path)
    if campaign.is_open and not rater:
        secret = secrets.token_urlsafe(24)
        Rater.objects.create(pool=campaign.pool, key=fingerprint(secret))
        response.set_cookie(_COOKIE, secret, _COOKIE_SECONDS, path=campaign.rater_path, httponly=True, samesite="Lax")
    return response


def _answer(request: HttpRequest, campaign: Campaign, criteria: list[Criterion], rater: Rater | None) -> HttpResponse:
    form = AnswerForm(criteria, request.POST)
    if not rater:
        messages.error(
            request, "That answer was not stored, because this browser's cookie is gone. Please start again."
        )
    elif not form.is_valid():
        messages.error(request, "Please answer every question.")
    else:
        with errors_as_messages(request):
            if not submit(campaign, rater, form.cleaned_data["assignment"], form.scores()):
                messages.error(request, "You had already rated that text. Your first answer stands.")
    return redirect(campaign.rater_path)
