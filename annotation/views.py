"""The members' pages."""

from functools import partial

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.add_ratings import plan_ratings
from annotation.campaigns import campaigns_of, create_campaign, progress_of, set_open
from annotation.forms import CampaignForm, RatingsForm
from annotation.pools import merge_pool
from evalhub.accounts.access import Access, benchmark_page
from evalhub.benchmarks.upload_pages import upload_page
from evalhub.pages import errors_as_messages, errors_on, posted


@benchmark_page("member")
def add_ratings(request: HttpRequest, access: Access) -> HttpResponse:
    return upload_page(request, access, RatingsForm, partial(plan_ratings, access.benchmark))


@benchmark_page("member")
def campaigns(request: HttpRequest, access: Access) -> HttpResponse:
    pools = access.benchmark.pools.select_related("merged_into").prefetch_related("criteria")
    context = {
        "access": access,
        "campaigns": [(campaign, progress_of(campaign)) for campaign in campaigns_of(access.benchmark)],
        "pools": pools.annotate(rating_count=Count("criteria__ratings")).order_by("pk"),
    }
    return render(request, "annotation/campaigns.html", context)


@benchmark_page("member")
def new_campaign(request: HttpRequest, access: Access) -> HttpResponse:
    form = CampaignForm(access.benchmark, posted(request))
    if form.is_valid():
        with errors_on(form):
            return redirect(create_campaign(access.benchmark, **form.cleaned_data))
    return render(request, "annotation/new_campaign.html", {"access": access, "form": form})


@benchmark_page("member")
def campaign(request: HttpRequest, access: Access, campaign: int) -> HttpResponse:
    found = get_object_or_404(campaigns_of(access.benchmark), pk=campaign)
    if request.method == "POST":
        set_open(found, "reopen" in request.POST)
        return redirect(found)
    link = request.build_absolute_uri(found.rater_path)
    context = {"access": access, "campaign": found, "progress": progress_of(found), "link": link}
    context["local"] = request.get_host().rsplit(":", 1)[0] in ("127.0.0.1", "localhost", "[::1]")
    return render(request, "annotation/campaign.html", context)


@require_POST
@benchmark_page("owner")
def merge(request: HttpRequest, access: Access) -> HttpResponse:
    with errors_as_messages(request):
        merge_pool(access.benchmark, request.POST.get("pool", ""), request.POST.get("into"))
    return redirect("campaigns", access.benchmark.name)
