from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.common.pages import errors_as_messages
from evalhub.jobs.control import cancel, retry


@benchmark_page("member", "any")
def jobs(request: HttpRequest, access: Access) -> HttpResponse:
    page = Paginator(access.benchmark.jobs.all(), 20).get_page(request.GET.get("page"))
    context = {"access": access, "page": page, "live": any(job.is_active for job in page)}
    return render(request, "jobs/jobs.html", context)


@require_POST
@benchmark_page("member", "any")
def change_job(request: HttpRequest, access: Access, job: int, action: str) -> HttpResponse:
    with errors_as_messages(request):
        {"cancel": cancel, "retry": retry}[action](get_object_or_404(access.benchmark.jobs, pk=job))
    back = request.POST.get("from", "")
    return redirect(back if back.startswith(access.benchmark.get_absolute_url()) else access.benchmark)
