"""The Server page, and the address that monitors ask."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from evalhub.accounts.models import User
from evalhub.accounts.passwords import reset_path
from evalhub.benchmarks.access import administrator
from evalhub.benchmarks.members import find_user
from evalhub.jobs.models import ACTIVE, Job, live_workers
from evalhub.site.operations.status import queues

_MOST_JOBS = 50
_ACCOUNTS_PER_PAGE = 50


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Pages and ratings work without the broker and the workers, so only the database decides."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


@never_cache
@login_required
def server(request: HttpRequest) -> HttpResponse:
    """Workers, queues, jobs and accounts. Posting an account's name makes a link that resets its password."""
    administrator(request)
    username = request.POST.get("reset", "").replace("\0", "")
    reset_link = request.build_absolute_uri(reset_path(find_user(username))) if username else ""
    active_jobs = Job.objects.filter(state__in=ACTIVE).select_related("benchmark", "user")
    running_first = active_jobs.order_by("-state", "pk")
    accounts = Paginator(User.objects.order_by("username"), _ACCOUNTS_PER_PAGE)
    context = {
        "queues": list(queues()),
        "workers": live_workers(),
        "jobs": running_first[:_MOST_JOBS],
        "page": accounts.get_page(request.GET.get("page")),
        "username": username,
        "link": reset_link,
    }
    return render(request, "operations/server.html", context)
