"""The page behind a campaign's link, and the two calls that it makes. It is told nothing about systems."""

import json
import secrets
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from random import Random
from threading import Lock
from typing import Any, TypeVar
from uuid import UUID

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from annotation.campaigns.design import Design, Example
from annotation.models import Campaign, Rater, State
from annotation.rating import crowd
from annotation.rating.assignment import HELD, LONGEST_COMMENT, Identity, Submission, exchange
from annotation.rating.checks import meets
from annotation.rating.protocols import MQM_CATEGORIES, Answer
from annotation.rating.queries import count_open_tasks, find_visit
from annotation.rating.screens import screen, screen_of
from annotation.rating.tutorial import tutorial_of
from evalhub.accounts.models import fingerprint
from evalhub.common.pages import content_policy
from metrics.errors import InputError
from metrics.rubrics import Rubric

_COOKIE = "evalhub_rater"
_COOKIE_SECONDS = 365 * 24 * 3600
_MOST_COUNTED = 500
_PRACTICE = "practice"
_GONE = "There is no such campaign. Its organisers may have deleted it; check that the link is whole."
Body = TypeVar("Body", bound=BaseModel)


@lru_cache(64)
def _campaign(secret: str) -> Campaign:
    """For what never changes. The state is read under the lock."""
    return Campaign.objects.select_related("pool").defer("state").get(secret=secret)


@lru_cache(64)
def _turn(secret: str) -> Lock:
    """Only for speed: threads that wait here wake at once, while SQLite lets them sleep ever longer."""
    return Lock()


@never_cache
def rate(request: HttpRequest, secret: str) -> HttpResponse:
    """Nothing is stored or handed out before consent, so a chat program's link preview holds no output."""
    if not Campaign.objects.filter(secret=secret).exists():
        raise Http404(_GONE)
    campaign = _campaign(secret)
    design, cookie = campaign.design, request.COOKIES.get(_COOKIE) or secrets.token_urlsafe(24)
    who = Identity(fingerprint(cookie)) if design.platform == "link" else crowd.identify(design, request.GET)
    response = _live_page(request, campaign, who) if who else preview_page(request, design, [], accept_first=True)
    if design.platform == "link":
        response.set_cookie(
            _COOKIE,
            cookie,
            _COOKIE_SECONDS,
            path=campaign.rater_path,
            secure=request.is_secure(),
            httponly=True,
            samesite="Lax",
        )
    if design.platform == "mturk":
        response.xframe_options_exempt = True
        response["Content-Security-Policy"] = content_policy(
            f"'self' {' '.join(crowd.MTURK_SITES)}", "https://*.mturk.com"
        )
    return response


def _live_page(request: HttpRequest, campaign: Campaign, who: Identity) -> HttpResponse:
    design, visit = campaign.design, find_visit(campaign, who.rater, who.visit)
    total = None
    if design.goal == "compare":
        held = visit.rater.assignments.filter(held_until__isnull=False).count() if visit else 0
        left = count_open_tasks(campaign, visit.rater if visit else Rater(), _MOST_COUNTED)
        checks = left // (design.check_every - 1) if design.check_every else 0
        total = (visit.answered if visit else 0) + held + left + checks if left < _MOST_COUNTED else None
    live = {
        # The page proves who it is with this, and not with a cookie, which a frame on MTurk would not get.
        "token": signing.Signer(salt=campaign.secret).sign_object(who),
        "syncUrl": reverse("rate-sync", args=[campaign.secret]),
        "started": bool(visit),
        "state": Campaign.objects.values_list("state", flat=True).get(pk=campaign.pk),
        "total": min(filter(None, [total, design.quota]), default=None),
        "mturk": crowd.mturk_form(request.GET) if design.platform == "mturk" else None,
    }
    return _page(request, design, _fixed_settings(campaign.secret) | live)


def preview_page(
    request: HttpRequest, design: Design, samples: Sequence[dict[str, Any]], *, accept_first: bool = False
) -> HttpResponse:
    return _page(
        request, design, _settings(design) | {"samples": samples, "state": State.OPEN, "acceptFirst": accept_first}
    )


@lru_cache(64)
def _fixed_settings(secret: str) -> dict[str, Any]:
    return _settings(_campaign(secret).design)


def _settings(design: Design) -> dict[str, Any]:
    return {
        "protocol": design.protocol,
        "steps": [list(map(_question, step)) for step in design.steps],
        "categories": MQM_CATEGORIES if design.protocol == "mqm" else [],
        "tutorial": [_lesson(design, example, index) for index, example in enumerate(tutorial_of(design))],
        "practiceUrl": reverse("rate-practice"),
    }


def _page(request: HttpRequest, design: Design, settings: dict[str, Any]) -> HttpResponse:
    questions = [question for step in settings["steps"] for question in step]
    context = {"design": design, "settings": settings, "questions": questions, "longest_comment": LONGEST_COMMENT}
    return render(request, "annotation/rate.html", context)


def _question(rubric: Rubric) -> dict[str, Any]:
    anchors = [anchor.partition(": ")[::2] for anchor in rubric.anchors]
    return vars(rubric) | {"title": rubric.name.replace("_", " "), "anchors": anchors}


def _lesson(design: Design, example: Example, index: int) -> dict[str, Any]:
    """It carries its own answer key, so that it can be marked in the preview of a campaign that is not stored."""
    rubric, count = design.rubric_of(example), len(example.texts)
    order = Random(index).sample(range(count), count)
    asked = design.model_dump(include={"name", "protocol"}) | {"criteria": [vars(rubric)]}
    key = signing.dumps([asked, example.model_dump(), order], salt=_PRACTICE, compress=True)
    shown = screen(design, f"lesson-{index}", [example.texts[at] for at in order], example.context)
    return shown | {"key": key, "criterion": rubric.name}


def _json_call(body: type[Body]) -> Callable[[Callable[..., Any]], Callable[..., HttpResponse]]:
    """These calls use no cookie, so another site cannot make them in a rater's name."""

    def decorate(view: Callable[..., Any]) -> Callable[..., HttpResponse]:
        @csrf_exempt
        @require_POST
        @wraps(view)
        def call(request: HttpRequest, **arguments: str) -> HttpResponse:
            try:
                return JsonResponse(view(body.model_validate_json(request.body), **arguments))
            except Campaign.DoesNotExist:
                return JsonResponse({"detail": _GONE}, status=404)
            except signing.BadSignature:
                return JsonResponse({"detail": "This page is out of date. Please reload it."}, status=403)
            except ValidationError as error:
                return JsonResponse({"detail": json.loads(error.json(include_input=False))[0]["msg"]}, status=400)
            except InputError as error:
                return JsonResponse({"detail": str(error)}, status=400)

        return call

    return decorate


class _Sync(BaseModel):
    token: str
    submissions: list[Submission] = Field([], max_length=100)
    # Screens that the page already has.
    have: set[UUID] = Field(set(), max_length=100)
    leaving: bool = False


@_json_call(_Sync)
def sync(body: _Sync, secret: str) -> dict[str, Any]:
    campaign = _campaign(secret)
    who = Identity(*signing.Signer(salt=secret).unsign_object(body.token))
    with _turn(secret):
        result = exchange(campaign, who, body.submissions, 0 if body.leaving else HELD)
    answered = result.visit.answered if result.visit else 0
    return {
        "state": result.state,
        "answered": answered,
        "receipts": list(map(vars, result.receipts)),
        "held": [assignment.pk for assignment in result.held],
        "screens": [screen_of(campaign, assignment) for assignment in result.held if assignment.pk not in body.have],
        "completion": crowd.completion(campaign.design) if answered and not (result.held or body.leaving) else None,
    }


class _Practice(BaseModel):
    key: str
    answer: Answer


@_json_call(_Practice)
def practice(body: _Practice) -> dict[str, Any]:
    asked, stored, order = signing.loads(body.key, salt=_PRACTICE)
    design, example = Design.model_validate(asked), Example.model_validate(stored)
    verdict = design.asking.verdict(design.rubrics[0], body.answer, example.texts, order)
    return {"passed": meets(design, example, verdict), "feedback": example.feedback}
