"""The Jobs page, and the buttons that stand beside a job on any page."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evalhub.benchmarks.access import Access, benchmark_page
from evalhub.common.pages import errors_as_messages
from evalhub.jobs.control import cancel, retry

_JOBS_PER_PAGE = 20


@benchmark_page("member", "any")
def jobs(request: HttpRequest, access: Access) -> HttpResponse:
    """The page refreshes itself while one of its jobs is active."""
    page = Paginator(access.benchmark.jobs.all(), _JOBS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"access": access, "page": page, "live": any(job.is_active for job in page)}
    return render(request, "jobs/jobs.html", context)


@require_POST
@benchmark_page("member", "any")
def cancel_job(request: HttpRequest, access: Access, job: int) -> HttpResponse:
    """The Cancel button."""
    with errors_as_messages(request):
        cancel(get_object_or_404(access.benchmark.jobs, pk=job))
    return _back_to_the_page(request, access)


@require_POST
@benchmark_page("member", "any")
def retry_job(request: HttpRequest, access: Access, job: int) -> HttpResponse:
    """The Retry button."""
    with errors_as_messages(request):
        retry(get_object_or_404(access.benchmark.jobs, pk=job))
    return _back_to_the_page(request, access)


def _back_to_the_page(request: HttpRequest, access: Access) -> HttpResponse:
    address = request.POST.get("from", "")
    is_own_page = address.startswith(access.benchmark.get_absolute_url())
    return redirect(address if is_own_page else access.benchmark)
