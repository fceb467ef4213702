"""The members' pages for setting up and steering campaigns."""

from dataclasses import replace
from typing import NamedTuple

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.campaigns.estimate import estimate
from annotation.campaigns.lifecycle import campaigns_of, change_campaign, create_campaign, progress_of
from annotation.campaigns.outlook import describe
from annotation.design import LARGEST_INTEGER
from annotation.models import Campaign, State
from annotation.pages.campaign_form import CampaignForm
from annotation.rating.page import preview_page
from annotation.rating.screens import sample_screens
from annotation.results.columns import column_of, rated_criteria
from annotation.results.pools import can_standardise
from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.models import System
from evalhub.common.pages import errors_as_messages, errors_on, is_local, posted
from evalhub.reports.board import Board
from evalhub.reports.cells import Cell
from evalhub.reports.systems.standings import row_order, standings


@benchmark_page("member")
def campaigns(request: HttpRequest, access: Access) -> HttpResponse:
    """The benchmark's campaigns, pools and human columns."""
    context = {
        "access": access,
        "campaigns": [(campaign, progress_of(campaign)) for campaign in campaigns_of(access.benchmark)],
        "pools": access.benchmark.pools.select_related("merged_into", "benchmark").prefetch_related("criteria"),
        "columns": list(rated_criteria(access.benchmark).items()),
    }
    return render(request, "annotation/campaigns.html", context)


@benchmark_page("member")
def new_campaign(request: HttpRequest, access: Access) -> HttpResponse:
    """The form. Its buttons and its script also post here for a preview or an estimate."""
    form = CampaignForm(access.benchmark, posted(request))
    if form.is_valid():
        with errors_on(form):
            design = form.design()
            if "estimate" in request.POST:
                return JsonResponse({"summary": estimate(access.benchmark, design).summary})
            if "preview" in request.POST:
                return preview_page(request, design, estimate(access.benchmark, design).samples)
            return redirect(create_campaign(access.benchmark, design))
    if "estimate" in request.POST:
        return JsonResponse({"problem": _errors_as_text(form)})
    return render(request, "annotation/new_campaign.html", {"access": access, "form": form})


def _errors_as_text(form: CampaignForm) -> str:
    problems = [str(error) for error in form.non_field_errors()]
    for field in form:
        problems += [f"{field.label}: {error}" for error in field.errors]
    return " ".join(problems)


class _ChangeForm(forms.Form):
    """Each of the page's buttons posts one of these."""

    state = forms.ChoiceField(choices=State.choices, required=False, help_text="Resume, pause or close the campaign.")
    system = forms.CharField(required=False, strip=False, help_text="Have this system rated too.")
    budget = forms.IntegerField(
        required=False, min_value=1, max_value=LARGEST_INTEGER, help_text="Stop after so many ratings."
    )
    stop_when_settled = forms.NullBooleanField(required=False, help_text="Stop once more ratings would change little.")


@benchmark_page("member")
def campaign(request: HttpRequest, access: Access, campaign: int) -> HttpResponse:
    """A campaign's link, progress and scores. A POST changes it."""
    found = get_object_or_404(campaigns_of(access.benchmark), pk=campaign)
    form = _ChangeForm(posted(request))
    if form.is_valid():
        changes = form.cleaned_data
        with errors_as_messages(request):
            change_campaign(
                found,
                state=changes["state"],
                add_systems=[changes["system"]] if changes["system"] else [],
                budget=changes["budget"],
                stop_when_settled=changes["stop_when_settled"],
            )
        return redirect(found)
    if "preview" in request.GET:
        return preview_page(request, found.design, sample_screens(found))
    facts = describe(found, request.build_absolute_uri("/"))
    context: dict[str, object] = {
        "access": access,
        "campaign": found,
        "facts": facts,
        "local": is_local(request),
        "others": access.benchmark.systems.filter(withdrawn=False).exclude(campaigns=found),
    }
    if not found.design.is_race:
        context["scores"] = _score_table(found, access)
    return render(request, "annotation/campaign.html", context)


class _ScoreRow(NamedTuple):
    system: System
    ranks: str | None
    # Each with its column's decimals.
    cells: list[tuple[Cell, int]]


class _ScoreTable(NamedTuple):
    columns: list[Column]
    rows: list[_ScoreRow]


def _score_table(campaign: Campaign, access: Access) -> _ScoreTable | None:
    """The campaign's own ratings, ranked as the leaderboard ranks the same ones. None if there are none."""
    board = Board(access)
    columns = _columns(campaign, board)
    table = standings(board, columns)
    if not table:
        return None
    entered = set(campaign.systems.all())
    rows = []
    for row in row_order(board, table[0]):
        if board.systems[row] in entered:
            cells = [(standing.cells[row], standing.column.decimals) for standing in table]
            rows.append(_ScoreRow(board.systems[row], table[0].cells[row].ranks, cells))
    return _ScoreTable(columns, rows)


def _columns(campaign: Campaign, board: Board) -> list[Column]:
    """Raw and standardised, side by side."""
    item_count = campaign.pool.benchmark.item_count
    columns = []
    for criterion in campaign.pool.criteria.filter(first_rated__isnull=False):
        columns.append(column_of(criterion.name, [criterion], board.systems, item_count))
        if can_standardise(criterion):
            title = f"{criterion.name}, standardised"
            columns.append(column_of(title, [criterion], board.systems, item_count, standardised=True))
    # Under names of their own, so that they are cached apart from the leaderboard's.
    return [replace(column, name=f"campaign {campaign.pk}: {column.title}") for column in columns]
