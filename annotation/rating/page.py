"""The page behind a campaign's link, and the two calls that it makes. It is told nothing about systems."""

import secrets
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from threading import Lock
from uuid import UUID

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from annotation.campaigns import crowd
from annotation.campaigns.crowd import Identity
from annotation.design import Design
from annotation.models import Campaign, Rater, State, Visit
from annotation.protocols.answers import Answer
from annotation.rating.assignment import HELD, LONGEST_COMMENT, Submission, exchange
from annotation.rating.page_settings import (
    DesignSettings,
    LiveSettings,
    PreviewSettings,
    design_settings,
    read_answer_key,
)
from annotation.rating.screens import screen_of
from annotation.screens.content import ShownScreen
from annotation.screens.queries import count_open_screens, find_visit
from evalhub.accounts.models import fingerprint
from evalhub.common.pages import content_policy
from metrics.errors import InputError

_COOKIE = "evalhub_rater"
_COOKIE_SECONDS = 365 * 24 * 3600
_CAMPAIGNS_IN_MEMORY = 64
# With so many screens left, a rater is shown no total.
_MOST_COUNTED = 500
_GONE = "There is no such campaign. Its organisers may have deleted it; check that the link is whole."


@lru_cache(_CAMPAIGNS_IN_MEMORY)
def _campaign(secret: str) -> Campaign:
    """For what never changes. The state is read under the lock."""
    return Campaign.objects.select_related("pool").defer("state").get(secret=secret)


@lru_cache(_CAMPAIGNS_IN_MEMORY)
def _design_settings(secret: str) -> DesignSettings:
    return design_settings(_campaign(secret).design)


@lru_cache(_CAMPAIGNS_IN_MEMORY)
def _thread_lock(secret: str) -> Lock:
    """Only for speed: threads that wait here wake at once, while SQLite lets them sleep ever longer."""
    return Lock()


@never_cache
def rate(request: HttpRequest, secret: str) -> HttpResponse:
    """Nothing is stored or handed out before consent, so a chat program's link preview holds no output."""
    if not Campaign.objects.filter(secret=secret).exists():
        raise Http404(_GONE)
    campaign = _campaign(secret)
    if campaign.design.platform == "link":
        return _page_for_link(request, campaign)
    return _page_for_crowd(request, campaign)


def _page_for_link(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    cookie = request.COOKIES.get(_COOKIE) or secrets.token_urlsafe(24)
    response = _live_page(request, campaign, Identity(fingerprint(cookie)))
    response.set_cookie(
        _COOKIE,
        cookie,
        max_age=_COOKIE_SECONDS,
        path=campaign.rater_path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def _page_for_crowd(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    design = campaign.design
    if who := crowd.identify(design, request.GET):
        response = _live_page(request, campaign, who)
    else:
        response = preview_page(request, design, [], accept_first=True)
    if design.platform == "mturk":
        # MTurk shows the page in a frame, and the last form is sent to it.
        form_targets = f"'self' {' '.join(crowd.MTURK_SITES)}"
        response.xframe_options_exempt = True
        response["Content-Security-Policy"] = content_policy(form_targets, "https://*.mturk.com")
    return response


def _live_page(request: HttpRequest, campaign: Campaign, who: Identity) -> HttpResponse:
    design = campaign.design
    visit = find_visit(campaign, who.rater, who.visit)
    limits = [limit for limit in (_expected_screens(campaign, visit), design.quota) if limit]
    settings = LiveSettings(
        **_design_settings(campaign.secret),
        token=signing.Signer(salt=campaign.secret).sign_object(who),
        syncUrl=reverse("rate-sync", args=[campaign.secret]),
        started=visit is not None,
        state=Campaign.objects.values_list("state", flat=True).get(pk=campaign.pk),
        total=min(limits, default=None),
        mturk=crowd.mturk_form(request.GET) if design.platform == "mturk" else None,
    )
    return _render(request, design, settings)


def _expected_screens(campaign: Campaign, visit: Visit | None) -> int | None:
    """How many a rater would come to if nobody else went on. None if that is unknown, or very many."""
    if campaign.design.is_race:
        return None
    left = count_open_screens(campaign, visit.rater if visit else Rater(), _MOST_COUNTED)
    if left >= _MOST_COUNTED:
        return None
    expected = left + campaign.design.checks_among(left)
    if visit:
        expected += visit.answered + visit.rater.assignments.filter(held_until__isnull=False).count()
    return expected


def preview_page(
    request: HttpRequest, design: Design, samples: Sequence[ShownScreen], *, accept_first: bool = False
) -> HttpResponse:
    """The rater's page with these screens. It stores nothing."""
    settings = PreviewSettings(**design_settings(design), samples=samples, state=State.OPEN, acceptFirst=accept_first)
    return _render(request, design, settings)


def _render(request: HttpRequest, design: Design, settings: DesignSettings) -> HttpResponse:
    context = {
        "design": design,
        "protocol": design.rating_protocol,
        "settings": settings,
        "questions": [question for step in settings["steps"] for question in step],
        "longest_comment": LONGEST_COMMENT,
    }
    return render(request, "annotation/rate.html", context)


def _json_call(view: Callable[..., JsonResponse]) -> Callable[..., JsonResponse]:
    """Turn refusals into JSON. These calls use no cookie, so another site cannot make them in a rater's name."""

    @csrf_exempt
    @require_POST
    @wraps(view)
    def call(request: HttpRequest, **arguments: str) -> JsonResponse:
        try:
            return view(request, **arguments)
        except Campaign.DoesNotExist:
            return JsonResponse({"detail": _GONE}, status=404)
        except signing.BadSignature:
            return JsonResponse({"detail": "This page is out of date. Please reload it."}, status=403)
        except ValidationError as error:
            return JsonResponse({"detail": error.errors()[0]["msg"]}, status=400)
        except InputError as error:
            return JsonResponse({"detail": str(error)}, status=400)

    return call


class _SyncBody(BaseModel):
    token: str
    submissions: list[Submission] = Field([], max_length=100)
    # Screens that the page already has.
    have: set[UUID] = Field(set(), max_length=100)
    # The rater stops for now, and gives up the screens that they hold.
    leaving: bool = False


@_json_call
def sync(request: HttpRequest, secret: str) -> JsonResponse:
    """Take the page's answers, and give it the next screens."""
    body = _SyncBody.model_validate_json(request.body)
    campaign = _campaign(secret)
    who = Identity(*signing.Signer(salt=secret).unsign_object(body.token))
    with _thread_lock(secret):
        result = exchange(campaign, who, body.submissions, hold=0 if body.leaving else HELD)
    answered = result.visit.answered if result.visit else 0
    has_finished = answered > 0 and not result.held and not body.leaving
    new_to_page = [assignment for assignment in result.held if assignment.pk not in body.have]
    return JsonResponse(
        {
            "state": result.state,
            "answered": answered,
            "receipts": [vars(receipt) for receipt in result.receipts],
            "held": [assignment.pk for assignment in result.held],
            "screens": [screen_of(campaign, assignment) for assignment in new_to_page],
            "completion": crowd.completion(campaign.design) if has_finished else None,
        }
    )


class _PracticeBody(BaseModel):
    key: str
    answer: Answer


@_json_call
def practice(request: HttpRequest) -> JsonResponse:
    """Mark an answer to an example of the tutorial."""
    body = _PracticeBody.model_validate_json(request.body)
    design, example, order = read_answer_key(body.key)
    protocol = design.rating_protocol
    verdict = protocol.verdict(design.rubrics[0], body.answer, example.texts, order)
    return JsonResponse({"passed": protocol.passes_example(example, verdict), "feedback": example.feedback})
