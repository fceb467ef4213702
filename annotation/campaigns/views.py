"""The members' pages for setting up and steering campaigns."""

from dataclasses import replace

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.campaigns.estimate import estimate
from annotation.campaigns.forms import CampaignForm
from annotation.campaigns.lifecycle import campaigns_of, change_campaign, create_campaign, progress_of
from annotation.campaigns.outlook import describe
from annotation.models import Campaign, State
from annotation.rating.page import preview_page
from annotation.rating.screens import sample_screens
from annotation.results.columns import column_of, rated_criteria
from annotation.results.pools import can_standardise
from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.common.pages import errors_as_messages, errors_on, is_local, posted
from evalhub.reports.board import Board
from evalhub.reports.systems.standings import row_order, standings


@benchmark_page("member")
def campaigns(request: HttpRequest, access: Access) -> HttpResponse:
    context = {
        "access": access,
        "campaigns": [(campaign, progress_of(campaign)) for campaign in campaigns_of(access.benchmark)],
        "pools": access.benchmark.pools.select_related("merged_into", "benchmark").prefetch_related("criteria"),
        "columns": list(rated_criteria(access.benchmark).items()),
    }
    return render(request, "annotation/campaigns.html", context)


@benchmark_page("member")
def new_campaign(request: HttpRequest, access: Access) -> HttpResponse:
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
        problems = [*form.non_field_errors(), *(f"{field.label}: {error}" for field in form for error in field.errors)]
        return JsonResponse({"problem": " ".join(map(str, problems))})
    return render(request, "annotation/new_campaign.html", {"access": access, "form": form})


class _ChangeForm(forms.Form):
    state = forms.ChoiceField(choices=State.choices, required=False)
    system = forms.CharField(required=False, strip=False)
    budget = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    stop_when_settled = forms.NullBooleanField(required=False)


@benchmark_page("member")
def campaign(request: HttpRequest, access: Access, campaign: int) -> HttpResponse:
    found = get_object_or_404(campaigns_of(access.benchmark), pk=campaign)
    if (form := _ChangeForm(posted(request))).is_valid():
        with errors_as_messages(request):
            changes = form.cleaned_data
            change_campaign(found, add_systems=list(filter(None, [changes.pop("system")])), **changes)
        return redirect(found)
    if "preview" in request.GET:
        return preview_page(request, found.design, sample_screens(found))
    facts = describe(found, request.build_absolute_uri("/"))
    context = {
        "access": access,
        "campaign": found,
        "facts": facts,
        "local": is_local(request),
        "others": access.benchmark.systems.filter(withdrawn=False).exclude(campaigns=found),
    }
    return render(request, "annotation/campaign.html", context if facts["race"] else context | _scores(found, access))


def _scores(campaign: Campaign, access: Access) -> dict[str, object]:
    """Raw and standardised, side by side. They are ranked as the leaderboard ranks the same ratings."""
    board, item_count = Board(access), access.benchmark.item_count
    columns = []
    for criterion in campaign.pool.criteria.filter(first_rated__isnull=False):
        for standardised in (False, True) if can_standardise(criterion) else (False,):
            title = f"{criterion.name}, standardised" if standardised else criterion.name
            column = column_of(title, [criterion], board.systems, item_count, standardised=standardised)
            columns.append(replace(column, name=f"campaign {campaign.pk}: {title}"))
    table = standings(board, columns)
    if not table:
        return {}
    entered = set(campaign.systems.all())
    rows = [
        (board.systems[row], table[0].cells[row].ranks, [(each.cells[row], each.column.decimals) for each in table])
        for row in row_order(board, table[0])
        if board.systems[row] in entered
    ]
    return {"columns": columns, "rows": rows}
