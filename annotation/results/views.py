"""The pages on agreement and on a pool's raters."""

from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.corrections.pools import plan_pool_merge
from annotation.models import Pool
from annotation.rating.screens import texts_of
from annotation.results.agreement import FIGURES, agreement_document, shown_figures
from annotation.results.export import export_answers, remarks_of
from annotation.results.methods import methods_paragraph
from annotation.results.pools import campaign_of, can_standardise
from annotation.results.raters import pseudonyms, rater_records, set_excluded
from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.benchmarks.corrections.plans import make_correction
from evalhub.common.pages import download, errors_as_messages
from evalhub.common.tables import FORMATS
from evalhub.jobs.control import wake_worker

_REMARKS_A_PAGE = 30


@benchmark_page()
def agreement(request: HttpRequest, access: Access) -> HttpResponse:
    rows = [
        (name, result, shown_figures(result))
        for name, result in agreement_document(access.benchmark)["criteria"].items()
    ]
    return render(request, "annotation/agreement.html", {"access": access, "figures": FIGURES.values(), "rows": rows})


@benchmark_page("member")
def pool(request: HttpRequest, access: Access, pool: int) -> HttpResponse:
    found = get_object_or_404(access.benchmark.pools, pk=pool)
    if request.method == "POST":
        with errors_as_messages(request):
            if "rater" in request.POST:
                set_excluded(found, request.POST["rater"], "exclude" in request.POST, request.POST.get("reason", ""))
            elif "standardised" in request.POST:
                Pool.objects.filter(pk=pool).update(standardised=request.POST["standardised"] == "yes")
        return redirect(found)
    raters, campaign = rater_records(found, identified=access.sees_rater_ids), campaign_of(found)
    page = Paginator(remarks_of(found), _REMARKS_A_PAGE).get_page(request.GET.get("page"))
    remarks, names = list(page), pseudonyms(found)
    context = {
        "access": access,
        "pool": found,
        "campaign": campaign,
        "raters": raters,
        "identified": any(rater.worker_id for rater in raters),
        "methods": campaign and any(rater.answers for rater in raters) and methods_paragraph(campaign, raters),
        "can_standardise": any(map(can_standardise, found.criteria.all())),
        "page": page,
        "remarks": [(remark, names[remark.rater_id], texts_of(remark)) for remark in remarks],
        "formats": FORMATS,
    }
    return render(request, "annotation/pool.html", context)


def answers_file(access: Access, pool: Pool, format_name: str, worker_ids: bool, excluded: bool) -> HttpResponseBase:
    if worker_ids:
        access.require_rater_ids()
    answers = export_answers(pool, format_name, identified=worker_ids, with_excluded=excluded)
    return download(answers.file, f"{pool.name}.{format_name}")


@benchmark_page("member")
def export(request: HttpRequest, access: Access, pool: int) -> HttpResponseBase:
    found, query = get_object_or_404(access.benchmark.pools, pk=pool), request.GET
    with errors_as_messages(request):
        return answers_file(access, found, query.get("format", "csv"), "worker_ids" in query, "excluded" in query)
    return redirect(found)


@require_POST
@benchmark_page("owner")
def merge(request: HttpRequest, access: Access) -> HttpResponse:
    with errors_as_messages(request):
        planner = partial(plan_pool_merge, access, request.POST.get("pool", ""), request.POST.get("into"))
        corrected = make_correction(access.benchmark, planner)
        wake_worker(corrected.jobs)
        messages.success(request, " ".join(corrected.correction.lines) or "Saved.")
    return redirect("campaigns", access.benchmark.name)
