"""The pages under Generate. The kind of benchmark draws all but the list."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.generation.kinds import generating_kind
from evalhub.generation.runs import waiting_jobs

_RUNS_PER_PAGE = 30


@benchmark_page("member", "any")
def runs(request: HttpRequest, access: Access) -> HttpResponse:
    """The list of runs, without the playground's trials."""
    found = access.benchmark.runs.filter(trial__isnull=True).select_related("job", "system")
    page = Paginator(found, _RUNS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "access": access,
        "kind": generating_kind(access.benchmark),
        "page": page,
        "live": waiting_jobs(list(page)),
    }
    return render(request, "generation/runs.html", context)


@benchmark_page("member", "any")
def new_run(request: HttpRequest, access: Access) -> HttpResponseBase:
    """The form that starts runs."""
    return generating_kind(access.benchmark).new_run_page(request, access)


@benchmark_page("member", "any")
def run(request: HttpRequest, access: Access, run: int) -> HttpResponseBase:
    """One run, with what it has made so far."""
    found = get_object_or_404(access.benchmark.runs, pk=run, trial__isnull=True)
    return generating_kind(access.benchmark).run_page(request, access, found)
