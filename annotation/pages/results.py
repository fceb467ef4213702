"""The pages on agreement and on a pool's raters."""

from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.campaigns.methods import methods_paragraph
from annotation.corrections.pools import plan_pool_merge
from annotation.models import Pool
from annotation.results.agreement import FIGURES, agreement_document, shown_figures
from annotation.results.export import export_answers, remarks_of
from annotation.results.pools import campaign_of, can_standardise
from annotation.results.raters import pseudonyms, rater_records, set_excluded
from annotation.screens.content import texts_of
from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.corrections.plans import make_correction
from evalhub.common.pages import download, errors_as_messages
from evalhub.common.tables import FORMATS
from evalhub.jobs.control import wake_worker

_REMARKS_A_PAGE = 30


@benchmark_page()
def agreement(request: HttpRequest, access: Access) -> HttpResponse:
    """How far the raters of each human column agree."""
    rows = [
        (name, result, shown_figures(result))
        for name, result in agreement_document(access.benchmark)["criteria"].items()
    ]
    return render(request, "annotation/agreement.html", {"access": access, "figures": FIGURES.values(), "rows": rows})


@benchmark_page("member")
def pool(request: HttpRequest, access: Access, pool: int) -> HttpResponse:
    """A pool's raters, comments, exports and methods paragraph. A POST excludes a rater, or standardises."""
    found = get_object_or_404(access.benchmark.pools, pk=pool)
    if request.method == "POST":
        with errors_as_messages(request):
            _change_pool(found, request.POST)
        return redirect(found)
    raters = rater_records(found, identified=access.sees_rater_ids)
    campaign = campaign_of(found)
    has_answers = any(rater.answers for rater in raters)
    page = Paginator(remarks_of(found), _REMARKS_A_PAGE).get_page(request.GET.get("page"))
    remarks = list(page)
    # Read after the remarks, so that each of their raters has a name.
    names = pseudonyms(found)
    context = {
        "access": access,
        "pool": found,
        "campaign": campaign,
        "raters": raters,
        "identified": any(rater.worker_id for rater in raters),
        "methods": methods_paragraph(campaign, raters) if campaign and has_answers else None,
        "can_standardise": any(can_standardise(criterion) for criterion in found.criteria.all()),
        "page": page,
        "remarks": [(remark, names[remark.rater_id], texts_of(remark)) for remark in remarks],
        "formats": FORMATS,
    }
    return render(request, "annotation/pool.html", context)


def _change_pool(pool: Pool, posted: QueryDict) -> None:
    if "rater" in posted:
        set_excluded(pool, posted.get("rater", ""), excluded="exclude" in posted, reason=posted.get("reason", ""))
    elif "standardised" in posted:
        Pool.objects.filter(pk=pool.pk).update(standardised=posted["standardised"] == "yes")


def answers_file(access: Access, pool: Pool, format_name: str, *, worker_ids: bool, excluded: bool) -> HttpResponseBase:
    """A pool's export as a download, for the page and the endpoint alike."""
    if worker_ids:
        access.require_rater_ids()
    answers = export_answers(pool, format_name, identified=worker_ids, with_excluded=excluded)
    return download(answers.file, f"{pool.name}.{format_name}")


@benchmark_page("member")
def export(request: HttpRequest, access: Access, pool: int) -> HttpResponseBase:
    """Download a pool's answers."""
    found = get_object_or_404(access.benchmark.pools, pk=pool)
    query = request.GET
    with errors_as_messages(request):
        return answers_file(
            access, found, query.get("format", "csv"), worker_ids="worker_ids" in query, excluded="excluded" in query
        )
    return redirect(found)


@require_POST
@benchmark_page("owner")
def merge(request: HttpRequest, access: Access) -> HttpResponse:
    """Merge a pool into another, or separate it again."""
    with errors_as_messages(request):
        planner = partial(plan_pool_merge, access, request.POST.get("pool", ""), request.POST.get("into"))
        corrected = make_correction(access.benchmark, planner)
        wake_worker(corrected.jobs)
        messages.success(request, " ".join(corrected.correction.lines) or "Saved.")
    return redirect("campaigns", access.benchmark.name)
