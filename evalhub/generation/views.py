from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.generation.kinds import generating_kind
from evalhub.generation.runs import waiting_jobs


@benchmark_page("member", "any")
def runs(request: HttpRequest, access: Access) -> HttpResponse:
    found = access.benchmark.runs.filter(trial__isnull=True).select_related("job", "system")
    page = Paginator(found, 30).get_page(request.GET.get("page"))
    context = {
        "access": access,
        "kind": generating_kind(access.benchmark),
        "page": page,
        "live": waiting_jobs(list(page)),
    }
    return render(request, "generation/runs.html", context)


@benchmark_page("member", "any")
def new_run(request: HttpRequest, access: Access) -> HttpResponseBase:
    return generating_kind(access.benchmark).new_run_page(request, access)


@benchmark_page("member", "any")
def run(request: HttpRequest, access: Access, run: int) -> HttpResponseBase:
    found = get_object_or_404(access.benchmark.runs, pk=run, trial__isnull=True)
    return generating_kind(access.benchmark).run_page(request, access, found)
