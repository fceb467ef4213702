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
from evalhub.jobs.models import Job, State
from evalhub.site.operations.status import live_workers, queues


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Pages and ratings work without the broker and the workers, so only the database decides."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


@never_cache
@login_required
def server(request: HttpRequest) -> HttpResponse:
    administrator(request)
    username = request.POST.get("reset", "").replace("\0", "")
    context = {
        "queues": list(queues()),
        "workers": live_workers(),
        "jobs": Job.objects.filter(state__in=[State.RUNNING, State.QUEUED])
        .select_related("benchmark", "user")
        .order_by("-state", "pk")[:50],
        "page": Paginator(User.objects.order_by("username"), 50).get_page(request.GET.get("page")),
        "username": username,
        "link": username and request.build_absolute_uri(reset_path(find_user(username))),
    }
    return render(request, "operations/server.html", context)
